_target_: fhgbench.features.trajectory.Trajectory
rate: 30
in_pixels: false
