# Optuna chooses the jobs by their ranked metric on the test folds, so the runs are marked and ranked apart.
n_trials: 20
n_jobs: 2 # trials that are sampled together and run in parallel
direction: maximize
sampler:
  seed: 0
params: null
