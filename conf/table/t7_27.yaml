# @package _global_
defaults:
  - override /ensemble: thesis_ck
  - override /protocol: ten_fold
  - override /dataset: cohn_kanade

table:
  number: "7.27"
  title: Expressions, by classifier
  thesis_data: 322 Cohn-Kanade sequences, which it does not list; CK+ labels 309 with these six classes
  synthetic_dataset: synthetic_expressions
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.expression_tables.build_member_table
  thesis:
    columns: [surprise, happiness, sadness, fear, disgust, anger, total]
    rows:
      sequences: [70, 83, 49, 45, 40, 35, 322]
      I: [84.3, 80.7, 87.8, 46.7, 87.5, 77.14, 78.3]
      II: [94.3, 100, 85.7, 51.1, 87.5, 77.14, 85.7]
      III: [95.7, 97.6, 81.6, 57.8, 90, 80, 86.3]
      IV: [85.7, 80.7, 83.7, 80, 92.5, 82.9, 83.9]
      V: [87.1, 78.3, 79.6, 84.4, 90, 85.7, 83.5]
