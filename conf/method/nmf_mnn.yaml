# @package _global_
# NMF and MNN on the trajectories, the thesis's best single method (Table 7.12).
defaults:
  - override /features: trajectory
  - override /classifier: nmf_mnn
