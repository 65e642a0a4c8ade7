# @package _global_
defaults:
  - override /tracker: facemesh # for rows that are videos
  - override /protocol: listed

dataset:
  _target_: fhgbench.corpora.manifest.load
  path: null # a CSV or .xlsx file, or a directory with manifest.csv
  name: null # in tables and reports; by default the directory and the file name
  fps: null # for tables without timestamps, and directories of frames
  width: null # the frame's size, for coordinates that are fractions of it
  height: null
  face: null # the face index, for recordings of several people
  point_map: null # for other landmark schemes
