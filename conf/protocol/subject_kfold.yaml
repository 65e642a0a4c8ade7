_target_: fhgbench.evaluation.protocols.SubjectKFold
n_folds: 5
train_subjects: null
