_target_: fhgbench.features.prism.Prism
in_blocks: true
width: 48 # width of the volume in pixels; the thesis uses 48 and 32
n_coefficients: 280
even_light: true
relative: true
max_frames: 128
