# @package _global_
defaults:
  - override /tracker: facemesh

dataset:
  _target_: fhgbench.corpora.elan.load
  path: null # an .eaf file, or a directory of them
  tiers: null # names or patterns, such as [head,'face*']; by default all
  media: null # the linked video's name or pattern, or {participant or tier: pattern}; by default paired by participant
  allow_unedited: false # true accepts output of task=analyze in which nothing was corrected
  checked_tier: null # the tier that marks the reviewed time spans; by default whole recordings are annotated
  speakers: null # participants who share one video, in order of their face numbers, such as [Ayu,Sari]
  fps: null # these five are as for a manifest
  width: null
  height: null
  face: null
  point_map: null
