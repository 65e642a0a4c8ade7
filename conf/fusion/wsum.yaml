_target_: fhgbench.classifiers.fusion.Rule
name: wsum
