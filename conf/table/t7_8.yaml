# @package _global_
defaults:
  - override /features: appearance
  - override /classifier: hmm
  - override /dataset: buhmap

table:
  number: "7.8"
  title: HMM on the appearance A
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [78.2, 1.8, 5.5, 5.5, 0, 3.5, 5.5, 78.2]
      head_up: [1.8, 83.7, 14.5, 0, 0, 0, 0, 83.7]
      head_forward: [1.8, 30.1, 27.7, 16.3, 10.9, 7.2, 5.5, 27.7]
      sad: [0, 10.9, 7.2, 49.2, 9.1, 20, 3.6, 49.2]
      nod: [9.1, 20, 9.1, 12.7, 25.6, 7.2, 16.3, 25.6]
      smile: [3.6, 7.2, 0, 20, 11, 51, 7.2, 51]
      smile_nod: [5.5, 9.1, 3.6, 18.1, 7.2, 38.3, 18.2, 18.2]
      average (ARA): [null, null, null, null, null, null, null, 47.5]
