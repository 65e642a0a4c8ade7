_target_: fhgbench.features.textures.LocalBinaryPatterns
rate: 3
radius: 2
