# @package _global_
defaults:
  - override /features: geometric
  - override /classifier: hcrf
  - override /dataset: buhmap_tracks

table:
  number: "7.7"
  title: HCRF on the geometric features G
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [96.4, 0, 0, 1.8, 0, 0, 1.8, 96.4]
      head_up: [0, 92.7, 1.8, 0, 0, 5.5, 0, 92.7]
      head_forward: [0, 0, 94.5, 5.5, 0, 0, 0, 94.5]
      sad: [1.8, 1.8, 5.5, 72.7, 0, 12.7, 5.5, 72.7]
      nod: [0, 1.8, 1.8, 5.5, 89.1, 0, 1.8, 89.1]
      smile: [1.8, 1.8, 0, 7.2, 0, 85.5, 3.6, 85.5]
      smile_nod: [0, 1.8, 3.6, 3.6, 7.3, 9.1, 74.6, 74.6]
      average (ARA): [null, null, null, null, null, null, null, 86.5]
