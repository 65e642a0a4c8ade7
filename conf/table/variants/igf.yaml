# IGF with the other parameters of the job's detector, so that a table compares only the descriptors.
defaults:
  - /detector/igf@_here_
  - _self_

fine_iod: ${detector.fine_iod}
normalise: ${detector.normalise}
cost: ${detector.cost}
max_vectors: ${detector.max_vectors}
warps: ${detector.warps}
subregions: ${detector.subregions}
n_peaks: ${detector.n_peaks}
graph: ${detector.graph}
n_anchor_points: ${detector.n_anchor_points}
evidence: ${detector.evidence}
mends: ${detector.mends}
refine: ${detector.refine}
window: ${detector.window}
stride: ${detector.stride}
softness: ${detector.softness}
pull: ${detector.pull}
box_gamma: ${detector.box_gamma}
correct_roll: ${detector.correct_roll}
refine_ancillary: ${detector.refine_ancillary}
