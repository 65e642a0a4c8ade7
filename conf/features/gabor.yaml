_target_: fhgbench.features.textures.GaborBank
rate: 3
