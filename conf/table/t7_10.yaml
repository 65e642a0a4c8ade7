# @package _global_
defaults:
  - override /features: trajectory
  - override /classifier: dct_mnn
  - override /dataset: buhmap_tracks

table:
  number: "7.10"
  title: DCT and MNN on the trajectories P
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [85.5, 10.9, 1.8, 1.8, 0, 0, 0, 85.5]
      head_up: [0, 98.2, 1.8, 0, 0, 0, 0, 98.2]
      head_forward: [0, 0, 100, 0, 0, 0, 0, 100]
      sad: [7.2, 3.6, 5.5, 65.6, 1.8, 7.2, 9.1, 65.6]
      nod: [3.6, 5.5, 36.3, 9.1, 36.3, 0, 9.1, 36.3]
      smile: [0, 10.9, 0, 0, 0, 85.5, 3.6, 85.5]
      smile_nod: [1.8, 1.8, 5.5, 0, 1.8, 29.1, 60, 60]
      average (ARA): [null, null, null, null, null, null, null, 75.8]
