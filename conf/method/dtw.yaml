# @package _global_
# The nearest neighbour under dynamic time warping on the geometric features, a baseline.
defaults:
  - override /classifier: dtw
