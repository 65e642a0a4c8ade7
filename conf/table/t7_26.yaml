# @package _global_
defaults:
  - override /ensemble: thesis_lilir
  - override /protocol: lilir
  - override /dataset: lilir

table:
  number: "7.26"
  title: Fusion by clip beside people
  thesis_data: LILiR TwoTalk
  synthetic_dataset: synthetic_rated
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.rating_tables.build_fusion_table
    pooling: mean
    by_window: false
  notes:
    - The thesis quotes the human column from Sheerman-Chase et al. Those people also heard the sound.
  thesis:
    columns: [fusion by clip, human]
    rows:
      agreeing: [77.79, 70]
      questioning: [67.12, 93]
      thinking: [76.85, 77]
      understanding: [83.09, 82]
      average: [76.21, 80.5]
