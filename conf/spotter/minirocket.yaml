_target_: fhgbench.spotting.baselines.SlidingMiniRocket
window: 1.5
step: 0.2
n_kernels: 2000
max_windows: 3000
