_target_: fhgbench.classifiers.neighbours.SubspaceClassifier
subspace:
  _target_: fhgbench.classifiers.subspaces.ICASubspace
  n_components: 25
  centre: true
metric: cosine
rule: mnn
n_frames: 60
standardise: true
per_class: false
