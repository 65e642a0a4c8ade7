# @package _global_
defaults:
  - override /features: appearance
  - override /classifier: hcrf
  - override /dataset: buhmap

table:
  number: "7.9"
  title: HCRF on the appearance A
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [61.8, 0, 5.5, 30.9, 0, 0, 1.8, 61.8]
      head_up: [0, 67.3, 9.1, 9.1, 0, 3.6, 10.9, 67.3]
      head_forward: [0, 16.4, 52.7, 9.1, 5.5, 3.6, 12.7, 52.7]
      sad: [14.5, 0, 9.1, 54.5, 10.9, 1.8, 9.1, 54.5]
      nod: [1.8, 1.8, 12.7, 23.6, 58.2, 0, 1.8, 58.2]
      smile: [0, 1.8, 1.8, 1.8, 1.8, 27.3, 65.5, 27.3]
      smile_nod: [1.8, 0, 1.8, 1.8, 0, 18.2, 76.4, 76.4]
      average (ARA): [null, null, null, null, null, null, null, 56.9]
