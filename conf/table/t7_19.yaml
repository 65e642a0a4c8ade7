# @package _global_
defaults:
  - override /protocol: lilir
  - override /dataset: lilir

table:
  number: "7.19"
  title: Correlations between the ratings
  thesis_data: LILiR TwoTalk
  synthetic_dataset: synthetic_rated
  uses: []
  build:
    _target_: fhgbench.thesis.rating_tables.build_correlation_table
  thesis:
    columns: [agreeing, understanding, thinking, questioning]
    rows:
      agreeing: [1, 0.46, -0.21, -0.18]
      understanding: [0.46, 1, -0.23, -0.4]
      thinking: [-0.21, -0.23, 1, 0.06]
      questioning: [-0.18, -0.4, 0.06, 1]
