_target_: my_method.HeadSpeed
columns: [pose_R*]
