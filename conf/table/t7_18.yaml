# @package _global_
defaults:
  - override /ensemble: thesis
  - override /dataset: buhmap_tracks

table:
  number: "7.18"
  title: The best fusion
  thesis_data: BUHMAP, with its own tracker
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_best_fusion_table
    C5_patches: [nose, mouth]
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [100, 0, 0, 0, 0, 0, 0, 100]
      head_up: [0, 98.2, 1.8, 0, 0, 0, 0, 98.2]
      head_forward: [0, 0, 98.2, 1.8, 0, 0, 0, 98.2]
      sad: [0, 0, 1.8, 94.6, 0, 0, 3.6, 94.6]
      nod: [0, 0, 1.8, 0, 96.4, 0, 1.8, 96.4]
      smile: [0, 0, 0, 0, 0, 94.6, 5.4, 94.6]
      smile_nod: [0, 0, 1.8, 0, 1.8, 0, 94.6, 94.6]
      average (ARA): [null, null, null, null, null, null, null, 96.9]
