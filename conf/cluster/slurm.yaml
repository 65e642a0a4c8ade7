# @package _global_
# Each job of the sweep is a SLURM job with n_jobs cores. Requires the extra `slurm`.
defaults:
  - override /hydra/launcher: submitit_slurm

cluster:
  partition: null # by default the site's
  account: null # by default the site's
  minutes: 240 # the time limit of each job
  memory_gb: 8 # the memory of each job
  at_once: 64 # the maximum number of concurrent jobs

hydra:
  launcher:
    name: fhgbench
    partition: ${cluster.partition}
    account: ${cluster.account}
    timeout_min: ${cluster.minutes}
    mem_gb: ${cluster.memory_gb}
    array_parallelism: ${cluster.at_once}
    max_num_timeout: 3 # a job that times out is requeued, and resumes from its cached fits
