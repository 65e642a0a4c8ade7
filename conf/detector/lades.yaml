# A baseline that searches around the annotated positions, so it is ranked separately.
_target_: fhgbench.detection.jets.JetMatcher
phase: false # compare phases as well as magnitudes
window: 19 # side of the search window, in pixels at an IOD of 100
