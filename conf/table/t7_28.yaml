# @package _global_
defaults:
  - override /ensemble: thesis_ck
  - override /protocol: ten_fold
  - override /dataset: cohn_kanade

table:
  number: "7.28"
  title: Expressions, by the sum of five classifiers
  thesis_data: 322 Cohn-Kanade sequences, which it does not list; CK+ labels 309 with these six classes
  synthetic_dataset: synthetic_expressions
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.expression_tables.build_fused_confusion_table
  thesis:
    columns: [surprise, happiness, sadness, fear, disgust, anger, right (%)]
    rows:
      surprise: [100, 0, 0, 0, 0, 0, 100]
      happiness: [0, 97.6, 1.2, 0, 0, 1.2, 97.6]
      sadness: [0, 0, 98, 0, 0, 2, 98]
      fear: [2.2, 6.7, 0, 86.7, 4.4, 0, 86.7]
      disgust: [0, 0, 0, 2.5, 95, 2.5, 95]
      anger: [0, 2.9, 2.9, 0, 5.6, 88.6, 88.6]
      total: [null, null, null, null, null, null, 95.34]
