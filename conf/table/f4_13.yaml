# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.13"
  title: The points after each step of the tracker
  thesis_data: BUHMAP's videos, with hand-placed points on 48 of them
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_figures.build_step_frames
    label: shake
