_target_: fhgbench.features.appearance.Appearance
rate: 30
patches: [eyes, nose, mouth, forehead]
per_block: 5
even_light: true
relative: true
