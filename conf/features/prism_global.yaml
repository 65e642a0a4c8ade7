_target_: fhgbench.features.prism.Prism
in_blocks: false
width: 48 # or 32
n_coefficients: 280
even_light: true
relative: true
