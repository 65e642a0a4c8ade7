# @package _global_
defaults:
  - override /protocol: lilir

dataset:
  _target_: fhgbench.corpora.synthetic_rated.load
  n_subjects: 8
  clips_per_subject: 30 # rated clips of each subject
  seed: 0 # of the subjects and their motions
  hints:
    tracks: synthetic points and ratings
