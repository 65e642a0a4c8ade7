# @package _global_
defaults:
  - override /ensemble: thesis_lilir
  - override /protocol: lilir
  - override /dataset: lilir

table:
  number: "7.25"
  title: Fusion beside Sheerman-Chase's method
  thesis_data: LILiR TwoTalk
  synthetic_dataset: synthetic_rated
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.rating_tables.build_fusion_table
    pooling: mean
    by_window: true
  members:
    sheerman_chase:
      features: {_target_: fhgbench.features.sheerman_chase.SheermanChase, rate: 25}
      classifier: {_target_: fhgbench.classifiers.boosting.PolynomialBoosting}
  notes:
    - The thesis quotes the human column from Sheerman-Chase et al. Those people also heard the sound.
  thesis:
    columns: [fusion by window, fusion by clip, Sheerman-Chase, human]
    rows:
      agreeing: [85.92, 77.79, 70, 70]
      questioning: [78.18, 67.12, 73, 93]
      thinking: [83.78, 76.85, 81, 77]
      understanding: [83.65, 83.09, 80, 82]
      average: [82.88, 76.21, 76, 80.5]
