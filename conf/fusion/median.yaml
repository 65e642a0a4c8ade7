_target_: fhgbench.classifiers.fusion.Rule
name: median
