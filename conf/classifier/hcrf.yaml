_target_: fhgbench.classifiers.hcrf.HCRFClassifier
n_states: 4
states_by_class: ${oc.select:dataset.hints.states,null}
window: 1
l2: 1.0
n_iter: 100
standardise: true
