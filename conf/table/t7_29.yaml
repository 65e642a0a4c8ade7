# @package _global_
defaults:
  - override /ensemble: thesis_ck
  - override /protocol: ten_fold
  - override /dataset: cohn_kanade

table:
  number: "7.29"
  title: Expressions, beside the literature
  thesis_data: 322 Cohn-Kanade sequences, which it does not list; CK+ labels 309 with these six classes
  synthetic_dataset: synthetic_expressions
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.expression_tables.build_literature_table
    references: [Zhao 2007, Shan 2009, Yang 2009]
  notes:
    - The other columns are quoted from the thesis. They used 374, 320 and 300 Cohn-Kanade sequences.
    - Shan's figures by class are for seven classes, and the total for six. Yang's are from one fold.
  thesis:
    columns: [fusion, Zhao 2007, Shan 2009, Yang 2009]
    rows:
      surprise: [100, 98.65, 92.5, 99.8]
      happiness: [97.6, 96.04, 90.1, 99.1]
      sadness: [97.8, 95.89, 61.2, 97.8]
      fear: [86.7, 94.64, 70, 91.6]
      disgust: [95, 94.74, 92.5, 94.1]
      anger: [88.6, 97.88, 66.6, 97.3]
      total: [95.34, 96.26, 95.1, null]
