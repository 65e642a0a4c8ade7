_target_: fhgbench.features.canonical.CanonicalMotion
rate: 30
