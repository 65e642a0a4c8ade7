# @package _global_
defaults:
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: london_canada

detector: {graph: none, subregions: false} # as in section 3.1

table:
  number: "3.8"
  title: The number of DCT coefficients
  thesis_data: FRGC-I
  synthetic_dataset: synthetic_stills
  published_overrides: {detector.window: 19, detector.coarse.n_coefficients: 42} # as in section 3.1
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_tables.build_error_curves
  variants:
    DCT8-20 16-54: {coarse: {n_coefficients: 20}, fine: {n_coefficients: 54}}
    DCT8-35 16-135: {coarse: {n_coefficients: 35}, fine: {n_coefficients: 135}}
    DCT8-42 16-177: {coarse: {n_coefficients: 42}, fine: {n_coefficients: 177}}
  notes:
    - As in section 3.1, there is no graph and there are no subregions.
