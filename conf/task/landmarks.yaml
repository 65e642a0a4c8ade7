# @package _global_
defaults:
  - override /tracker: facemesh

task:
  module: fhgbench.tasks.landmarks
  uses: [input, output, tracker, detector, fps, overlay, published]
