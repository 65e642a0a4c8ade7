# @package _global_
defaults:
  - /detector@table.variants.Lades: lades
  - /detector@table.variants.Wiskott: wiskott
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: london_canada

detector: {graph: none, subregions: false} # as in section 3.1

table:
  number: "3.9"
  title: DCT against the jets of Lades and Wiskott
  thesis_data: FRGC-I
  synthetic_dataset: synthetic_stills
  published_overrides: {detector.window: 19, detector.coarse.n_coefficients: 42} # as in section 3.1
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_tables.build_error_curves
  variants:
    DCT: {}
  notes:
    - As in section 3.1, there is no graph and there are no subregions.
    - Lades and Wiskott search 19 × 19 pixels around the true positions, so they can hardly be 0.1 IOD off.
