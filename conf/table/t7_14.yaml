# @package _global_
defaults:
  - override /features: appearance
  - override /classifier: nmf_mnn
  - override /dataset: buhmap

classifier:
  subspace:
    n_components: 50

table:
  number: "7.14"
  title: NMF and MNN on the appearance A
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [80, 0, 5.45, 3.64, 10.9, 0, 0, 80]
      head_up: [1.82, 89.09, 3.64, 1.82, 1.82, 1.82, 0, 89.09]
      head_forward: [0, 5.45, 72.73, 12.73, 7.27, 1.82, 0, 72.73]
      sad: [0, 1.82, 1.82, 70.9, 14.55, 10.9, 0, 70.9]
      nod: [1.82, 0, 3.64, 29.09, 65.45, 0, 0, 65.45]
      smile: [0, 0, 0, 9.09, 5.45, 69.09, 16.36, 69.09]
      smile_nod: [0, 0, 1.82, 14.55, 3.64, 30.9, 49.09, 49.09]
      average (ARA): [null, null, null, null, null, null, null, 70.9]
