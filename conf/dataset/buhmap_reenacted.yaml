# @package _global_
defaults:
  - override /tracker: facemesh # as for dataset=buhmap; tracker=reference gives the exact points

dataset:
  _target_: fhgbench.corpora.buhmap_reenacted.load
  repetitions: 2 # of each subject's five per gesture
  neutral: false
  hints:
    tracks: the exact points of the re-enactment
    states: {sad: 3, smile: 3, smile_nod: 5}
    mixtures: {smile_nod: 6}
