defaults: [dct, _self_]

fine_iod: 100
normalise: false
max_vectors: null
warps: 0
evidence: 0
mends: 0
window: 21
stride: 1
softness: 0
pull: 0
