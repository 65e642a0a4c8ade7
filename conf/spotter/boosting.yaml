_target_: fhgbench.spotting.frame_baselines.BandPassBoosting
n_iterations: 60
max_frames: 30000
