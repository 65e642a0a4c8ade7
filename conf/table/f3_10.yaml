# @package _global_
defaults:
  - variants/igf@table.variants.IGF
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: london_canada

detector: {graph: none, subregions: false} # as in section 3.1

table:
  number: "3.10"
  title: DCT and IGF, on intensity and on range
  thesis_data: FRGC-I
  synthetic_dataset: synthetic_stills
  published_overrides: {detector.window: 19, detector.coarse.n_coefficients: 42} # as in section 3.1
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_tables.build_error_curves
  variants:
    DCT 2D: {}
    IGF: {}
    DCT 3D: {coarse_on: depth, fine_on: depth}
  notes:
    - As in section 3.1, there is no graph and there are no subregions.
    - IMoFA-L, which the thesis cites and does not describe, is left out.
