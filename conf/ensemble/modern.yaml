# @package _global_
# The recommended recogniser: four members on landmarks and one on pixels, stacked on inner subject folds.
defaults:
  - override /fusion: stacking

ensemble:
  members:
    rocket:
      description: a linear model of random convolutions
      features:
        _target_: fhgbench.features.head_and_shape.Mirrored
        extractor: {_target_: fhgbench.features.convolutions.Convolutions, kernels_per_dilation: 84, seed: 0}
      classifier:
        _target_: fhgbench.classifiers.ridge.RidgeOnEmbedding
        embedding: {_target_: fhgbench.classifiers.modern_steps.Row}
        mirrored: true
        std_offset: 1.0
        alpha: 0.1
    levels:
      description: a linear model of levels and movement
      features: &statistics
        _target_: fhgbench.features.head_and_shape.Mirrored
        extractor:
          _target_: fhgbench.features.head_and_shape.Statistics
          extractor: {_target_: fhgbench.features.head_and_shape.HeadAndShape}
          time_course: true
      classifier:
        _target_: fhgbench.classifiers.ridge.RidgeOnEmbedding
        embedding: {_target_: fhgbench.classifiers.modern_steps.Levels}
        mirrored: true
        std_offset: 0.3
        alpha: 0.3
    course:
      description: a kernel model of movement and its time course, which say little about whose face it is
      features: *statistics
      classifier:
        _target_: fhgbench.classifiers.ridge.RidgeOnEmbedding
        embedding: {_target_: fhgbench.classifiers.modern_steps.Course}
        mirrored: true
        use_asymmetry: false
        std_offset: null
        alpha: 0.03
        gamma: 0.7
        max_landmarks: 500
    geometry:
      description: a kernel model of all the statistics
      features: *statistics
      classifier:
        _target_: fhgbench.classifiers.ridge.RidgeOnEmbedding
        embedding: {_target_: fhgbench.classifiers.modern_steps.Row}
        mirrored: true
        use_asymmetry: false
        std_offset: 1.0
        alpha: 0.02
        gamma: 0.5
        max_landmarks: 500
    appearance:
      description: a linear model of the patches' coefficients, where there is video and it helps
      features:
        _target_: fhgbench.features.appearance.Appearance
        per_block: 14
        relative: false
      classifier:
        _target_: fhgbench.classifiers.ridge.RidgeOnEmbedding
        embedding: {_target_: fhgbench.classifiers.steps.Pool}
        alpha: 0.3
