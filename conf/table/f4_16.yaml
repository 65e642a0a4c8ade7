# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.16"
  title: Tracked frames
  thesis_data: BUHMAP's videos, with hand-placed points on 48 of them
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_figures.build_sample_frames
