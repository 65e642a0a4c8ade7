# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.7"
  title: Templates while shaking and raising the head
  thesis_data: BUHMAP's videos
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_tables.build_template_history
    labels: [shake, head_up]
