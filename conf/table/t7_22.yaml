# @package _global_
defaults:
  - override /ensemble: thesis_lilir
  - override /protocol: lilir
  - override /dataset: lilir

table:
  number: "7.22"
  title: AUC by clip
  thesis_data: LILiR TwoTalk
  synthetic_dataset: synthetic_rated
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.rating_tables.build_member_table
    pooling: mean
  notes:
    - The thesis prints 68.12 as NMF's average; its rows average 67.10.
  thesis:
    columns: [ICA, NMF, HCRF]
    rows:
      agreeing: [71.53, 66.29, 69.83]
      questioning: [61.90, 66.17, 64.04]
      thinking: [69.01, 66.77, 63.84]
      understanding: [77.57, 69.15, 79.31]
      average: [70, 68.12, 69.26]
