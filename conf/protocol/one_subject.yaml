_target_: fhgbench.evaluation.protocols.OneSubject
