# @package _global_
defaults:
  - /spotter: network

task:
  module: fhgbench.tasks.spot
  uses: [dataset, protocol, tracker, detector, spotter, model, threshold, labels, background, frame_classes, published]

model: null # `shipped` or a file from task=train, to score on all recordings without training
threshold: null # the minimum score of an event; by default the spotter's own for each label, or else 0.5
labels: null # the labels to spot; by default all
background: [neutral] # labels that mean "no gesture"
frame_classes: ${oc.select:dataset.hints.frame_classes,null} # the labels of each class of frame_macro_f1; by default one class per label
