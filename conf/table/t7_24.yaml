# @package _global_
defaults:
  - override /ensemble: thesis_lilir
  - override /protocol: lilir
  - override /dataset: lilir

table:
  number: "7.24"
  title: Average AUC by window and by clip
  thesis_data: LILiR TwoTalk
  synthetic_dataset: synthetic_rated
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.rating_tables.build_pooling_table
  notes:
    - The thesis does not say which pooling its figures by clip have; they stand beside the mean.
  thesis:
    columns: [ICA, NMF, HCRF]
    rows:
      by window: [77.54, 72.43, 77.41]
      by clip (mean): [70, 68.12, 69.26]
