# The thesis's detector. published=true restores the published parameters.
_target_: fhgbench.detection.thesis.ThesisDetector

# Training parameters. If one differs from the shipped model's, a new model is trained.
coarse: {_target_: fhgbench.detection.descriptors.DCT, block: 8, n_coefficients: 42} # or 20, 35
fine: {_target_: fhgbench.detection.descriptors.DCT, block: 16, n_coefficients: 177} # or 54, 135
fine_iod: 48 # inter-ocular distance in the fine crop, in pixels
normalise: true # normalise the contrast of each patch
cost: 0.03 # the SVMs' C
max_vectors: 400 # maximum number of support vectors per SVM; null is unlimited
coarse_on: intensity # or depth, or both
fine_on: intensity # or depth
warps: 16 # random poses, expressions and lightings rendered from each training portrait

# Search parameters, which require no training.
subregions: true # search for each landmark only within its range in the training shapes
n_peaks: 4 # candidates per fiducial
graph: pgm2 # or pgm1, or none
n_anchor_points: 4 # PGM-I's m: 3, 4 or 5
evidence: 12 # weight of the SVM scores in a graph's energy
mends: 8 # maximum number of outlier corrections by a Gaussian shape prior, after the graph
refine: true # run the fine search, for the fiducials and then for the other points
window: 17 # side of the fine search window, in pixels of the fine crop
stride: 2 # sampling interval of the first pass over the window, in pixels
softness: 0.4 # temperature of the soft argmax around the best pixel; 0 is the argmax
pull: 0.4 # quadratic score penalty of the fine search, at a distance of 0.1 IOD
box_gamma: 0.4 # gamma correction before Viola-Jones, except in training; 1 is none
correct_roll: true # repeat the coarse search in a rotated box if the face's roll exceeds 10°
refine_ancillary: true # run the fine search for the ten other points; false leaves them on the mean shape

path: null # a model file written with output=; null uses the shipped model
