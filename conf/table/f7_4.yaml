# @package _global_
defaults:
  - override /ensemble: thesis_lilir
  - override /protocol: lilir
  - override /dataset: lilir

table:
  number: "7.4"
  title: ROC of the fusion, by window
  thesis_data: LILiR TwoTalk
  synthetic_dataset: synthetic_rated
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.rating_tables.build_roc_curves
    pooling: null
  thesis:
    columns: [AUC]
    rows:
      agreeing: [85.92]
      questioning: [78.18]
      thinking: [83.78]
      understanding: [83.65]
      average: [82.88]
