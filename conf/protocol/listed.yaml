_target_: fhgbench.evaluation.protocols.ListedFolds
allow_shared_subjects: false
train_subjects: null
