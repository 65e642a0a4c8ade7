_target_: fhgbench.classifiers.dtw.DTWClassifier
window: 0.2
n_frames: 60
