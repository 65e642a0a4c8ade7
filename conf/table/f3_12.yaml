# @package _global_
defaults:
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: london_canada

table:
  number: "3.12"
  title: Score maps of the coarse search
  thesis_data: FRGC-I
  synthetic_dataset: synthetic_stills
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_figures.build_score_maps
    points: [3, 2, 6, 4]
  variants:
    DCT: {}
