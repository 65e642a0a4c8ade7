_target_: fhgbench.evaluation.rating_protocols.Presence
n_folds: 10
min_subjects: 3
