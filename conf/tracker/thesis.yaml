# @package _global_
defaults:
  - override /detector: dct

tracker:
  _target_: fhgbench.tracking.thesis.ThesisTracker
  detector: ${detector}
  without: null # a step to skip: kalman, templates, shape, refinement
  n_poses: 3 # number of shape models: 3 or 1
  limits: thesis # bounds on the shape coefficients: thesis or 3sigma
  stretch: 0.15 # standard deviation of the log of a random width factor for each training shape; 0 in the thesis
  window: 5 # positions along each side of the SVM refinement window
  spacing: 2 # pixels between those positions; 1 in the thesis
  chequered: true # score every second position, at half the cost; false in the thesis
  softness: 0.55 # temperature of the soft argmax over that window; 0, as in the thesis, is the argmax
  n_components: 48 # principal components of the descriptor on which the SVMs are evaluated; null, as in the thesis, is all
  detect_loss: true # detect the face again after low template or SVM scores; false in the thesis
  max_faces: 1
  search_seconds: 2.0 # interval between searches for additional faces
