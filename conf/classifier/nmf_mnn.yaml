_target_: fhgbench.classifiers.neighbours.SubspaceClassifier
subspace:
  _target_: fhgbench.classifiers.subspaces.NMFSubspace
  per_channel: 8
  n_components: null # number of NMF components; overrides per_channel
  n_iter: 100
  centre: true
  shift_per_clip: false
  normalise_basis: true
metric: cosine
rule: mnn
n_frames: 60
standardise: true
per_class: false
