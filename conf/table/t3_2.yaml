# @package _global_
defaults:
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: london_canada

detector: {fine_iod: 100, stride: 1, subregions: false} # matches the thesis's window sizes

table:
  number: "3.2"
  title: Window sizes of the fine search
  thesis_data: FRGC-II to train and FRGC-I to test
  synthetic_dataset: synthetic_stills
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_tables.build_mean_error_table
  variants:
    15 × 15: {window: 15}
    21 × 21: {window: 21}
    27 × 27: {window: 27}
  notes:
    - As in section 3.2, there are no subregions, and the fine search runs at an IOD of 100 pixels.
  thesis:
    columns: [error]
    rows:
      15 × 15: [4.22]
      21 × 21: [4.15]
      27 × 27: [4.18]
