# @package _global_
defaults:
  - /features@table.members.P_ICA.features: trajectory
  - /classifier@table.members.P_ICA.classifier: ica_mnn
  - /features@table.members.P_NMF.features: trajectory
  - /classifier@table.members.P_NMF.classifier: nmf_mnn
  - /features@table.members.P_DCT.features: trajectory
  - /classifier@table.members.P_DCT.classifier: dct_mnn
  - /features@table.members.G_NMF.features: geometric
  - /classifier@table.members.G_NMF.classifier: nmf_mnn
  - /features@table.members.A_ICA.features: appearance
  - /classifier@table.members.A_ICA.classifier: ica_mnn
  - /features@table.members.A_NMF.features: appearance
  - /classifier@table.members.A_NMF.classifier: nmf_mnn
  - override /dataset: buhmap_tracks

table:
  number: "6.1"
  title: Sizes of the subspaces
  thesis_data: BUHMAP, with its own tracker
  uses: []
  build:
    _target_: fhgbench.thesis.recognition_tables.build_subspace_size_table
  members:
    G_NMF:
      classifier: {subspace: {per_channel: 10}}
    A_ICA:
      classifier: {subspace: {n_components: 70}}
    A_NMF:
      classifier: {subspace: {n_components: 50}}
  thesis:
    columns: [length of q, ICA, NMF, DCT]
    rows:
      P: [2040, 25, 272, 238]
      G: [1020, null, 170, null]
      A: [4500, 70, 50, null]
