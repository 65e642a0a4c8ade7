# @package _global_
# Classifiers I to V of section 7.4.
defaults:
  - /features@ensemble.members.I.features: trajectory
  - /classifier@ensemble.members.I.classifier: ica_mnn
  - /features@ensemble.members.II.features: prism_global
  - /classifier@ensemble.members.II.classifier: mnn
  - /features@ensemble.members.III.features: prism_global
  - /classifier@ensemble.members.III.classifier: mnn
  - /features@ensemble.members.IV.features: prism_blocks
  - /classifier@ensemble.members.IV.classifier: ica_mnn
  - /features@ensemble.members.V.features: prism_blocks
  - /classifier@ensemble.members.V.classifier: ica_mnn
  - override /fusion: sum

ensemble:
  members:
    I:
      description: ICA on P
      classifier: {n_frames: 16, subspace: {n_components: 20}}
    II:
      description: global DCT of 64 × 32 × 16
      features: {width: 32}
    III:
      description: global DCT of 64 × 48 × 16
    IV:
      description: ICA on block DCT of 64 × 32 × 16
      features: {width: 32}
      classifier: {subspace: {n_components: 200}}
    V:
      description: ICA on block DCT of 64 × 48 × 16
      classifier: {subspace: {n_components: 200}}
