_target_: fhgbench.detection.dlib68.Dlib
path: null # shape_predictor_68_face_landmarks.dat
upsample: 0 # number of image doublings, each of which halves the minimum face size
