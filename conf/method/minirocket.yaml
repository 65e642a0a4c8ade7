# @package _global_
# MiniRocket on the geometric features, a baseline.
defaults:
  - override /classifier: minirocket
