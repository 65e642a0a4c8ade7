# @package _global_
defaults:
  - override /features: geometric
  - override /classifier: hmm
  - override /dataset: buhmap_tracks

table:
  number: "7.6"
  title: HMM on the geometric features G
  thesis_data: BUHMAP, with its own tracker
  uses: [features, classifier]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_confusion_table
  notes:
    - The thesis's row for nod sums to more than 100, and is quoted as printed.
  thesis:
    columns: [shake, head_up, head_forward, sad, nod, smile, smile_nod, right (%)]
    rows:
      shake: [100, 0, 0, 0, 0, 0, 0, 100]
      head_up: [0, 96.4, 3.6, 0, 0, 0, 0, 96.4]
      head_forward: [0, 1.8, 92.8, 1.8, 1.8, 0, 1.8, 92.8]
      sad: [5.5, 5.5, 7.2, 60, 5.5, 15, 1.8, 60]
      nod: [0, 5.5, 36.3, 0, 75, 0, 16.3, 75]
      smile: [0, 1.8, 0, 3.6, 0, 92.8, 1.8, 92.8]
      smile_nod: [1.8, 1.8, 3.6, 0, 11, 3.6, 78, 78]
      average (ARA): [null, null, null, null, null, null, null, 84.9]
