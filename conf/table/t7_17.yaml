# @package _global_
defaults:
  - override /ensemble: thesis
  - override /dataset: buhmap_tracks

table:
  number: "7.17"
  title: Fusion rules, with each classifier left out in turn
  thesis_data: BUHMAP, with its own tracker
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_fusion_table
    C5_patches: null # C5's patches in the best fusion; null is those of the other rows
  published_overrides:
    table.build.C5_patches: [nose, mouth]
  thesis:
    columns: [plurality, borda, weighted_borda, min, max, median, sum, wsum, product]
    rows:
      All: [95.6, 93, 95.3, 84.4, 87.5, 95.1, 95.6, 94.8, 90.7]
      All - C1: [95.1, 92, 95.1, 84.2, 87.5, 94.8, 95.1, 95.1, 90.4]
      All - C2: [94, 90.1, 94, 83.6, 85.7, 95.3, 94, 94.8, 90.4]
      All - C3: [95.3, 92.5, 95.6, 84.4, 85.2, 95.6, 95.3, 94.3, 90.4]
      All - C4: [94.3, 91.7, 95.1, 83.1, 83.9, 94.8, 94.3, 94, 89.9]
      All - C5: [96.1, 93.5, 94.8, 88.6, 90.9, 95.3, 96.1, 95.8, 94.5]
      All - C6: [94.3, 93, 95.3, 82.9, 86.2, 95.1, 94.3, 95.8, 89.9]
      All - C7: [94.5, 93, 94.8, 84.4, 86.2, 95.6, 94.5, 95.1, 90.1]
      All - C8: [94.5, 91.4, 94.5, 84.4, 86.2, 94, 94.5, 94.5, 90.7]
      Best fusion: [94.8, 92.2, 96.4, 74.8, 89.6, 94, 94.8, 96.9, 80.3]
