# @package _global_
dataset:
  _target_: fhgbench.corpora.synthetic_stills.load
  n_subjects: 8
  images_per_subject: 12 # stills of each subject
  seed: 0 # of the subjects and their images
