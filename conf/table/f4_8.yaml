# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.8"
  title: Templates while leaning forward and smiling
  thesis_data: BUHMAP's videos
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_tables.build_template_history
    labels: [head_forward, smile]
