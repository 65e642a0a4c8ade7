# @package _global_
defaults:
  - override /detector: dct
  - override /train: three_folds
  - override /dataset: london_canada

table:
  number: detection-times
  title: Detection time per image (section 3.3.2)
  thesis_data: unoptimised MATLAB on a Core 2 Duo at 3 GHz
  synthetic_dataset: synthetic_stills
  uses: [detector, train]
  build:
    _target_: fhgbench.thesis.detection_tables.build_time_table
  variants:
    PGM-I, m = 3: {graph: pgm1, n_anchor_points: 3}
    PGM-I, m = 4: {graph: pgm1, n_anchor_points: 4}
    PGM-I, m = 5: {graph: pgm1, n_anchor_points: 5}
    PGM-II: {graph: pgm2}
  thesis:
    columns: [milliseconds]
    rows:
      PGM-I, m = 3: [7800]
      PGM-I, m = 4: [15000]
      PGM-I, m = 5: [30000]
      PGM-II: [7000]
      ancillary points: [5300]
