_target_: fhgbench.corpora.frgc.load
path: null # by default frgc in the datasets directory
origin: 1 # the coordinate of the first pixel in your .pts files
