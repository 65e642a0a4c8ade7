# @package _global_
defaults:
  - override /ensemble: thesis_lilir
  - override /protocol: lilir
  - override /dataset: lilir

table:
  number: "7.23"
  title: AUC by window
  thesis_data: LILiR TwoTalk
  synthetic_dataset: synthetic_rated
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.rating_tables.build_member_table
    pooling: null
  notes:
    - The thesis prints 74.54 as ICA's average; its rows average 77.50.
  thesis:
    columns: [ICA, NMF, HCRF]
    rows:
      agreeing: [84.57, 75.79, 78.73]
      questioning: [67.64, 60.01, 74.97]
      thinking: [83.49, 76.09, 73.48]
      understanding: [74.29, 77.83, 82.46]
      average: [74.54, 72.43, 77.41]
