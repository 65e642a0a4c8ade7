_target_: fhgbench.features.geometric.Geometric
rate: 30
relative: true
in_pixels: false
