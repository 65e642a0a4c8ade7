# @package _global_
defaults:
  - override /features: geometric
  - override /classifier: nmf_mnn
  - override /dataset: buhmap_tracks

classifier:
  subspace:
    per_channel: 10

table:
  number: "7.13"
  title: NMF and MNN on the geometric features G
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [98.2, 0, 0, 1.8, 0, 0, 0, 98.2]
      head_up: [0, 76.4, 3.6, 5.5, 7.2, 5.5, 1.8, 76.4]
      head_forward: [0, 0, 92.7, 5.5, 1.8, 0, 0, 92.7]
      sad: [0, 0, 5.5, 58.2, 14.5, 14.5, 7.3, 58.2]
      nod: [0, 0, 0, 1.8, 92.7, 0, 5.5, 92.7]
      smile: [0, 0, 0, 14.5, 1.8, 78.2, 5.5, 78.2]
      smile_nod: [0, 0, 0, 1.8, 14.5, 0, 83.6, 83.6]
      average (ARA): [null, null, null, null, null, null, null, 82.9]
