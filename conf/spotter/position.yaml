_target_: fhgbench.spotting.baselines.FixedPosition
