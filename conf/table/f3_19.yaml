# @package _global_
defaults:
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: london_canada

detector: {subregions: false} # as in section 3.2

table:
  number: "3.19"
  title: The fine search with PGM-II in matched conditions
  thesis_data: two sessions of FRGC-II
  synthetic_dataset: synthetic_stills
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_tables.build_error_curves
  variants:
    2D, PGM-II, fine: {}
  notes:
    - As in section 3.2, there are no subregions.
