# @package _global_
defaults:
  - /features@table.members.LDA.features: trajectory
  - /classifier@table.members.LDA.classifier: nmf_lda
  - /features@table.members.NN.features: trajectory
  - /classifier@table.members.NN.classifier: nmf_nn
  - /features@table.members.MNN.features: trajectory
  - /classifier@table.members.MNN.classifier: nmf_mnn
  - override /dataset: buhmap_tracks

table:
  number: "6.2"
  title: LDA, NN and MNN on NMF features of P, with Euclidean distance
  thesis_data: BUHMAP, with its own tracker
  uses: []
  build:
    _target_: fhgbench.thesis.recognition_tables.build_accuracy_table
  members:
    NN:
      classifier: {metric: euclidean}
    MNN:
      classifier: {metric: euclidean}
  thesis:
    columns: [LDA, NN, MNN]
    rows:
      accuracy: [76.1, 81, 86]
