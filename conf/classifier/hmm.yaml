_target_: fhgbench.classifiers.hmm.HMMClassifier
n_states: 4
n_mix: 5
states_by_class: ${oc.select:dataset.hints.states,null}
mixtures_by_class: ${oc.select:dataset.hints.mixtures,null}
n_iter: 20
min_variance: 0.1
