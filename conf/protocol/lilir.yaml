_target_: fhgbench.evaluation.rating_protocols.RatedExtremes
n_extremes: 25
n_folds: 2
window: 64
step: 8
fps: 25
subject_independent: false
