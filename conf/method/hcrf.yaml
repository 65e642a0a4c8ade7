# @package _global_
# The HCRF on the geometric features (Table 7.7).
defaults:
  - override /classifier: hcrf
