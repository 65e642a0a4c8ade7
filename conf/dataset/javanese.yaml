# @package _global_
defaults:
  - override /tracker: facemesh

dataset:
  _target_: fhgbench.corpora.javanese.load
  path: null # a local copy; by default the published videos are downloaded
