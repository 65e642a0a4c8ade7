_target_: fhgbench.classifiers.fusion.Stacking
shrinkage: 0.3
min_subjects: 3
