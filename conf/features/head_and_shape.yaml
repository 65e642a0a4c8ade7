_target_: fhgbench.features.head_and_shape.HeadAndShape
rate: 30
