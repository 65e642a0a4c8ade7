# @package _global_
defaults:
  - override /features: trajectory
  - override /classifier: hcrf
  - override /dataset: buhmap_tracks

table:
  number: "7.5"
  title: HCRF on the trajectories P
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [100, 0, 0, 0, 0, 0, 0, 100]
      head_up: [0, 90.1, 3.6, 1.8, 1.8, 0, 1.8, 90.1]
      head_forward: [9.1, 1.8, 81.8, 0, 5.5, 0, 1.8, 81.8]
      sad: [7.3, 1.8, 7.3, 76.4, 1.8, 0, 5.5, 76.4]
      nod: [1.8, 5.5, 3.6, 0, 81.8, 0, 7.2, 81.8]
      smile: [3.6, 0, 0, 5.5, 1.8, 69.1, 20, 69.1]
      smile_nod: [5.5, 1.8, 3.6, 0, 25.5, 3.6, 60, 60]
      average (ARA): [null, null, null, null, null, null, null, 80]
