_target_: fhgbench.corpora.pts.load
path: null
origin: 1 # the coordinate of the first pixel: 1 for iBUG's files, 0 for some others
subject_pattern: null # a regular expression that matches the subject in an image's path; by default one subject per image
point_map: null # for other landmark schemes
hints:
  n_folds: null # a test-only corpus, unless train=folds
