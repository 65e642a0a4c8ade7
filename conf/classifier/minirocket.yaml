_target_: fhgbench.classifiers.minirocket.MiniRocketClassifier
n_kernels: 10000
n_frames: 60
