# @package _global_
defaults:
  - override /features: trajectory
  - override /classifier: nmf_mnn
  - override /dataset: buhmap_tracks

table:
  number: "7.12"
  title: NMF and MNN on the trajectories P
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [100, 0, 0, 0, 0, 0, 0, 100]
      head_up: [0, 96.4, 1.8, 0, 0, 0, 1.8, 96.4]
      head_forward: [0, 0, 72.8, 7.2, 7.2, 0, 12.8, 72.8]
      sad: [0, 0, 0, 92.8, 1.8, 1.8, 3.6, 92.8]
      nod: [0, 0, 0, 0, 78.2, 0, 21.8, 78.2]
      smile: [0, 0, 0, 7.3, 1.8, 81.8, 9.1, 81.8]
      smile_nod: [0, 0, 0, 0, 10.9, 0, 89.1, 89.1]
      average (ARA): [null, null, null, null, null, null, null, 87.3]
