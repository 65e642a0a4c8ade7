_target_: fhgbench.features.canonical.CanonicalAppearance
rate: 5
