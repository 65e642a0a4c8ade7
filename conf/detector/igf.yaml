# The thesis's detector on independent Gabor features. dct.yaml describes the parameters.
_target_: fhgbench.detection.thesis.ThesisDetector
coarse: {_target_: fhgbench.detection.descriptors.IGF, block: 7, n_scales: 3, n_components: 100} # the descriptor of the coarse search
fine: {_target_: fhgbench.detection.descriptors.IGF, block: 11, n_scales: 2, n_components: 150} # the descriptor of the fine search
fine_iod: 48
normalise: true
cost: 0.03
max_vectors: 400
coarse_on: intensity
fine_on: intensity
warps: 16
subregions: true
n_peaks: 4
graph: pgm2
n_anchor_points: 4
evidence: 12
mends: 8
refine: true
window: 17
stride: 2
softness: 0.4
pull: 0.4
box_gamma: 0.4
correct_roll: true
refine_ancillary: true
path: null
