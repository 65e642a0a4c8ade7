# @package _global_
defaults:
  - override /tracker: thesis
  - override /dataset: buhmap_reenacted

table:
  number: "4.1"
  title: Use of the templates
  thesis_data: seven of BUHMAP's videos
  tracking: true
  build:
    _target_: fhgbench.thesis.tracking_tables.build_template_usage_table
  thesis:
    columns: ["1", "2", "3", "4", 5 or later]
    rows:
      right brow outer: [65, 26.8, 6.9, 1.1, 0]
      right brow middle: [77, 17.7, 5.3, 0, 0]
      right brow inner: [79.5, 11.1, 7.2, 2.2, 0]
      left brow outer: [54.5, 33.8, 9.4, 0.6, 1.4]
      left brow middle: [83.9, 12.5, 3.6, 0, 0]
      left brow inner: [85, 13.6, 1.4, 0, 0]
      left eye outer: [75.9, 20.2, 2.8, 1.1, 0]
      left eye inner: [85, 6.4, 8.6, 0, 0]
      right eye outer: [62, 25.7, 11.3, 0.8, 0]
      right eye inner: [91.4, 8.6, 0, 0, 0]
      nose right: [85, 14.9, 0, 0, 0]
      nose tip: [78.9, 11.6, 1.9, 2.2, 5.3]
      nose left: [89.7, 10.2, 0, 0, 0]
      mouth right: [59.8, 27.9, 11.6, 0.5, 0]
      upper lip: [70.3, 15.5, 5.5, 6.9, 0.6]
      mouth left: [53.7, 23.2, 8.3, 14.1, 0.6]
      lower lip: [72.8, 20.2, 5, 1.4, 0.6]
