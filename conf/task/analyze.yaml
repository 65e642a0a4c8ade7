# @package _global_
defaults:
  - override /tracker: facemesh

task:
  module: fhgbench.tasks.analyze
  uses: [input, output, model, threshold, labels, eaf, overlay, speakers, review, formats, tracker, detector, fps, width, height, point_map, published]

model: null # a file from task=train; by default the shipped model
threshold: null # the minimum score of an event; by default the model's threshold
labels: null # the labels to export; by default all
eaf: null # your ELAN file, or a directory of them; the tiers are added to a copy
speakers: null # the names of the faces in order of their numbers, such as [Ayu,Sari]
review: false # whether to write a page for each recording on which events are accepted, rejected or relabelled
formats: [eaf] # the annotation files to write: any of eaf, textgrid and vtt
width: null # a table's frame width in pixels, for the perspective and for coordinates that are fractions of it
height: null # the frame height in pixels
point_map: null # the indices of the 17 points in another landmark scheme
