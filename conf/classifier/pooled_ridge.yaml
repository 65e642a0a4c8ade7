_target_: fhgbench.classifiers.ridge.RidgeOnEmbedding
embedding:
  _target_: fhgbench.classifiers.steps.Pool
alpha: 0.3
