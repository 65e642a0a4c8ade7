_target_: fhgbench.tracking.facemesh.FaceMeshTracker
# The network runs when one of these thresholds is exceeded. Other frames use optical flow.
max_motion: 0.25 # mean displacement of the points since the last key frame, in IOD
max_change: 0.042 # mean length of the points' paths relative to that displacement, in IOD
max_residual: 0.6 # optical flow residual of any point, relative to the face's contrast
max_seconds: 0.4 # time since the last key frame; 0 runs the network on every frame

max_eye_change: 0.027 # fraction of the eye's appearance that its recent samples may leave unexplained without the eye network

max_faces: 8
search_seconds: 2.0 # interval between searches for additional faces
