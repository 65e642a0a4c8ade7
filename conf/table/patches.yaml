# @package _global_
defaults:
  - override /ensemble: thesis
  - override /dataset: buhmap

table:
  number: patches
  title: The patches of C5, alone and in the fusion (section 7.1.1)
  thesis_data: BUHMAP, with its own tracker
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.recognition_tables.build_patch_table
    rule: wsum # the fusion rule
    excluded_members: [C1] # as in the thesis's best fusion
  notes:
    - The thesis compared these combinations, and gives the values of only two.
  thesis:
    columns: [C5 alone, fusion]
    rows:
      nose + mouth: [null, 96.9]
      eyes + nose + mouth + forehead: [47.5, 95.1]
