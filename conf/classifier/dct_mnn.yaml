_target_: fhgbench.classifiers.neighbours.SubspaceClassifier
subspace:
  _target_: fhgbench.classifiers.subspaces.DCTSubspace
  per_channel: 7
metric: spearman
rule: mnn
n_frames: 60
standardise: true
per_class: false
