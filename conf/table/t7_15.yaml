# @package _global_
defaults:
  - override /features: appearance
  - override /classifier: ica_mnn
  - override /dataset: buhmap

classifier:
  subspace:
    n_components: 70

table:
  number: "7.15"
  title: ICA and MNN on the appearance A
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [74.55, 0, 3.64, 10.9, 9.09, 1.82, 0, 74.55]
      head_up: [0, 89.09, 0, 5.45, 3.64, 0, 1.82, 89.09]
      head_forward: [0, 3.64, 72.73, 12.73, 3.64, 5.45, 1.82, 72.73]
      sad: [5.45, 1.82, 7.27, 63.64, 7.27, 12.73, 1.82, 63.64]
      nod: [9.09, 3.64, 7.27, 20, 54.55, 3.64, 1.82, 54.55]
      smile: [0, 0, 1.82, 21.82, 0, 54.55, 21.82, 54.55]
      smile_nod: [0, 0, 0, 5.45, 0, 20, 74.55, 74.55]
      average (ARA): [null, null, null, null, null, null, null, 69.1]
