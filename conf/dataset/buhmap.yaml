# @package _global_
defaults:
  - override /tracker: facemesh

dataset:
  _target_: fhgbench.corpora.buhmap.load
  path: null # by default buhmap/ in the datasets directory
  neutral: false
  hints:
    # The model sizes of section 6.1.1.
    states: {sad: 3, smile: 3, smile_nod: 5}
    mixtures: {smile_nod: 6}
