# @package _global_
defaults:
  - override /features: trajectory
  - override /classifier: ica_mnn
  - override /dataset: buhmap_tracks

table:
  number: "7.11"
  title: ICA and MNN on the trajectories P
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [98.2, 1.8, 0, 0, 0, 0, 0, 98.2]
      head_up: [0, 98.2, 1.8, 0, 0, 0, 0, 98.2]
      head_forward: [3.6, 9.1, 85.5, 1.8, 0, 0, 0, 85.5]
      sad: [7.2, 0, 1.8, 52.8, 16.3, 18.2, 3.6, 52.8]
      nod: [0, 0, 3.6, 5.5, 76.4, 0, 14.5, 76.4]
      smile: [0, 0, 0, 0, 1.8, 94.6, 3.6, 94.6]
      smile_nod: [0, 0, 1.8, 0, 12.7, 0, 85.5, 85.5]
      average (ARA): [null, null, null, null, null, null, null, 84.4]
