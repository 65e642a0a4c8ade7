_target_: fhgbench.evaluation.protocols.SubjectKFold
n_folds: 10
capped: true
train_subjects: null
