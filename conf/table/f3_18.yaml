# @package _global_
defaults:
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: synthetic_stills # this figure requires range images

detector: {subregions: false} # as in section 3.2

table:
  number: "3.18"
  title: What intensity and range add to each other
  thesis_data: FRGC-II to train and FRGC-I to test
  synthetic_dataset: synthetic_stills
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_figures.build_modality_scatter
    pairs: [[3D, 2D-aided 3D], [2D, 3D-aided 2D]]
  variants:
    3D: {coarse_on: depth, fine_on: depth}
    2D-aided 3D: {coarse_on: both, fine_on: depth}
    2D: {}
    3D-aided 2D: {coarse_on: both}
  notes:
    - As in section 3.2, there are no subregions.
