# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.17"
  title: What each step of the tracker adds
  thesis_data: BUHMAP's videos, with hand-placed points on 48 of them
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_tables.build_step_ablation
    labels: null # the gestures to track; null is all
    brow_midpoints: true # count the two midpoints in the brow region
  published_overrides:
    table.build.labels: [shake, head_up, head_forward, smile]
    table.build.brow_midpoints: false
  thesis:
    columns: [kalman, templates, shape, refinement, within 0.1 IOD]
    rows:
      all: [1, 0.3, 1.3, 18.9, 88.4]
