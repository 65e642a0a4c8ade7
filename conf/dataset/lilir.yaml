# @package _global_
defaults:
  - override /tracker: facemesh # for rows that are videos
  - override /protocol: lilir

dataset:
  _target_: fhgbench.corpora.lilir.load
  path: null # by default lilir/manifest.csv in the datasets directory
  fps: null # for tables without timestamps, and directories of frames
  width: null # the frame's size, for coordinates that are fractions of it
  height: null
  face: null # the face index, for recordings of several people
  point_map: null # for other landmark schemes
