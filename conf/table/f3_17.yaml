# @package _global_
defaults:
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: london_canada

detector: {subregions: false, mends: 0} # as in section 3.2

table:
  number: "3.17"
  title: What the fine search adds after a graph
  thesis_data: FRGC-II to train and FRGC-I to test
  synthetic_dataset: synthetic_stills
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_tables.build_error_curves
  variants:
    2D, PGM-I, coarse: {graph: pgm1, refine: false}
    2D, PGM-I, fine: {graph: pgm1}
    3D, PGM-II, coarse: {refine: false, coarse_on: depth, fine_on: depth}
    3D, PGM-II, fine: {coarse_on: depth, fine_on: depth}
  notes:
    - As in section 3.2, there are no subregions, and no shape prior follows the graph.
