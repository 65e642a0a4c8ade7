_target_: fhgbench.classifiers.fusion.Rule
name: weighted_borda
