# @package _global_
# The recommended recogniser.
defaults:
  - override /task: fuse
