_target_: fhgbench.classifiers.neighbours.SubspaceClassifier
subspace:
  _target_: fhgbench.classifiers.subspaces.WholeSpace
  centre: true
metric: cosine
rule: mnn
n_frames: 60
standardise: true
