# @package _global_
defaults:
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: london_canada

detector: {subregions: false, refine: false, mends: 0} # as in section 3.2

table:
  number: "3.16"
  title: What the graphs add to the coarse search
  thesis_data: FRGC-II to train and FRGC-I to test
  synthetic_dataset: synthetic_stills
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_tables.build_error_curves
  variants:
    2D: {graph: none}
    2D, PGM-I: {graph: pgm1}
    2D, PGM-II: {graph: pgm2}
    3D: {graph: none, coarse_on: depth, fine_on: depth}
    3D, PGM-II: {graph: pgm2, coarse_on: depth, fine_on: depth}
  notes:
    - As in section 3.2, there are no subregions, and no shape prior follows the graph.
