# @package _global_
# The classifiers of Table 7.16. C5 and C7 are included only if the corpus has video.
defaults:
  - /features@ensemble.members.C1.features: geometric
  - /classifier@ensemble.members.C1.classifier: hmm
  - /features@ensemble.members.C2.features: trajectory
  - /classifier@ensemble.members.C2.classifier: nmf_mnn
  - /features@ensemble.members.C3.features: geometric
  - /classifier@ensemble.members.C3.classifier: hcrf
  - /features@ensemble.members.C4.features: trajectory
  - /classifier@ensemble.members.C4.classifier: ica_mnn
  - /features@ensemble.members.C5.features: appearance
  - /classifier@ensemble.members.C5.classifier: hmm
  - /features@ensemble.members.C6.features: trajectory
  - /classifier@ensemble.members.C6.classifier: dct_mnn
  - /features@ensemble.members.C7.features: appearance
  - /classifier@ensemble.members.C7.classifier: hcrf
  - /features@ensemble.members.C8.features: trajectory
  - /classifier@ensemble.members.C8.classifier: hcrf
  - override /fusion: sum

ensemble:
  members:
    C1: {description: HMM on G}
    C2: {description: NMF and MNN on P}
    C3: {description: HCRF on G}
    C4: {description: ICA and MNN on P}
    C5: {description: HMM on A}
    C6: {description: DCT and MNN on P}
    C7: {description: HCRF on A}
    C8: {description: HCRF on P}
