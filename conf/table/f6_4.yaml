# @package _global_
defaults:
  - override /dataset: buhmap_tracks

table:
  number: "6.4"
  title: Lengths of the clips
  thesis_data: BUHMAP, with its own tracker
  uses: []
  build:
    _target_: fhgbench.thesis.recognition_figures.build_duration_histogram
  thesis:
    columns: [frames]
    rows:
      mean: [60]
      deviation: [11]
