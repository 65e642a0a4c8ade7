# @package _global_
defaults:
  - /spotter: network

task:
  module: fhgbench.tasks.train
  uses: [dataset, tracker, detector, spotter, model, threshold, labels, background, output, published]

model: null # `shipped` or a file from task=train, to fine-tune; by default training starts from random weights
threshold: null # one threshold for all trained labels; by default each is calibrated
labels: null # the labels to train on; by default all
background: [neutral] # labels that mean "no gesture"
