_target_: fhgbench.detection.facemesh.FaceMeshDetector
correction: polish # none: the mesh's vertices; offsets: trained offsets; polish: also regression
thorough: true # also small faces beside a large one, a second mesh pass, the eye network, and all 17 points corrected
zoom: 1 # above 1, tiles are searched too; the minimum face size is about 1 / (20 * zoom) of the image
warps: 16 # random poses, expressions and lightings rendered from each training portrait
path: null # a model file written with output=; null uses the shipped model
