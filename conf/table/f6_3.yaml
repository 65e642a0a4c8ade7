# @package _global_
defaults:
  - /features@table.members.G.features: geometric
  - /classifier@table.members.G.classifier: hmm
  - override /dataset: buhmap_tracks

table:
  number: "6.3"
  title: A feature before and after time normalisation, and its HMM states
  thesis_data: BUHMAP, with its own tracker
  uses: []
  build:
    _target_: fhgbench.thesis.recognition_figures.build_time_normalisation_figure
    label: smile
    feature: mouth width
    n_states: 3
