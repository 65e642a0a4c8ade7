# @package _global_
defaults:
  - override /features: sheerman_chase

classifier:
  _target_: fhgbench.classifiers.boosting.PolynomialBoosting
  windows: [3, 5, 9, 19] # lengths of the polynomial fitting windows, in frames
  n_rounds: 100
  n_time_points: 8
  n_pca: 34
