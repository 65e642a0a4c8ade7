# @package _global_
defaults:
  - override /ensemble: thesis_lilir
  - override /protocol: lilir
  - override /dataset: lilir

table:
  number: "7.5"
  title: ROC of the fusion, by clip
  thesis_data: LILiR TwoTalk
  synthetic_dataset: synthetic_rated
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.rating_tables.build_roc_curves
    pooling: mean
  thesis:
    columns: [AUC]
    rows:
      agreeing: [77.79]
      questioning: [67.12]
      thinking: [76.85]
      understanding: [83.09]
      average: [76.21]
