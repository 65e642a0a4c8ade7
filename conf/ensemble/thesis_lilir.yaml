# @package _global_
# The classifiers of Table 7.20.
defaults:
  - /features@ensemble.members.ICA.features: trajectory
  - /classifier@ensemble.members.ICA.classifier: ica_mnn
  - /features@ensemble.members.NMF.features: trajectory
  - /classifier@ensemble.members.NMF.classifier: nmf_mnn
  - /features@ensemble.members.HCRF.features: geometric
  - /classifier@ensemble.members.HCRF.classifier: hcrf
  - override /fusion: sum

ensemble:
  members:
    ICA:
      description: 75 components and MNN on P
      features: {rate: 25}
      classifier: {n_frames: 64, subspace: {n_components: 75}}
    NMF:
      description: 350 components and MNN on P
      features: {rate: 25}
      classifier: {n_frames: 64, subspace: {n_components: 350}}
    HCRF:
      description: on G
      features: {rate: 25}
