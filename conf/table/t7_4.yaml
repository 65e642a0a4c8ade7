# @package _global_
defaults:
  - override /features: trajectory
  - override /classifier: hmm
  - override /dataset: buhmap_tracks

table:
  number: "7.4"
  title: HMM on the trajectories P
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [100, 0, 0, 0, 0, 0, 0, 100]
      head_up: [3.6, 81.8, 1.8, 0, 5.5, 0, 7.3, 81.8]
      head_forward: [5.5, 10.9, 80, 0, 1.8, 0, 1.8, 80]
      sad: [29.1, 5.5, 18.1, 21.9, 9.1, 0, 16.3, 21.9]
      nod: [9.1, 9.1, 0, 0, 63.7, 0, 18.1, 63.7]
      smile: [20, 0, 0, 0, 0, 27.3, 52.7, 27.3]
      smile_nod: [9.1, 1.8, 5.5, 0, 5.5, 0, 78.1, 78.1]
      average (ARA): [null, null, null, null, null, null, null, 64.7]
