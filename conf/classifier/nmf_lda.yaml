_target_: fhgbench.classifiers.neighbours.SubspaceLDA
subspace:
  _target_: fhgbench.classifiers.subspaces.NMFSubspace
  per_channel: 8
  n_components: null # number of NMF components; overrides per_channel
  n_iter: 100
  centre: true
  shift_per_clip: false
  normalise_basis: true
shrinkage: 0.5
n_frames: 60
standardise: true
