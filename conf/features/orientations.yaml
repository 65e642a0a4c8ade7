_target_: fhgbench.features.textures.OrientationHistograms
rate: 3
n_bins: 8
