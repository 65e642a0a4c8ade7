# @package _global_
defaults:
  - override /tracker: facemesh # tracker=reference uses CK+'s landmarks
  - override /protocol: ten_fold

dataset:
  _target_: fhgbench.corpora.cohn_kanade.load
  path: null # by default cohn_kanade/ in the datasets directory
  label_file: null # a CSV with subject, sequence and label, which replaces CK+'s emotion files
  contempt: false
  hints:
    tracks: CK+'s own landmarks
