_target_: fhgbench.evaluation.protocols.LeaveOneSubjectOut
train_subjects: null
