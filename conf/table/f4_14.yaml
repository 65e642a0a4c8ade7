# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.14"
  title: Tracking errors by gesture and region
  thesis_data: BUHMAP's videos, with hand-placed points on 48 of them
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_tables.build_error_curves
    labels: null # the gestures to track; null is all
    brow_midpoints: true # count the two midpoints in the brow region
  published_overrides:
    table.build.labels: [shake, head_up, head_forward, smile]
    table.build.brow_midpoints: false
  thesis:
    columns: [within 0.1 IOD]
    rows:
      all: [88.4]
