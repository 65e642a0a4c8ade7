_target_: fhgbench.features.columns.Columns
columns: [pose_R*, AU*_r] # glob patterns of column names; these are OpenFace's head rotation and action units
rate: 30
relative: true
