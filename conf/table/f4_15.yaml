# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.15"
  title: Tracking error along each gesture
  thesis_data: BUHMAP's videos, with hand-placed points on 48 of them
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_tables.build_error_time_series
    labels: null # the gestures to track; null is all
  published_overrides:
    table.build.labels: [shake, head_up, head_forward, smile]
  notes:
    - The thesis reports under 4 pixels over all, at an IOD of 80.
