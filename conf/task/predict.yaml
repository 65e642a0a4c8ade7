# @package _global_
task:
  module: fhgbench.tasks.predict
  uses: [model, input, output, trusted, fps, width, height, face, point_map]

model: null # a .skops file from task=recognize or task=fuse with output=
trusted: [] # the types or modules outside fhgbench and its dependencies that the model may load; true trusts all
width: null # the frame width in pixels, for tables whose coordinates are fractions of it
height: null # the frame height in pixels
face: null # the face to label where a recording has several
point_map: null # the indices of the 17 points in another landmark scheme
