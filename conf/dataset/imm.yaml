_target_: fhgbench.corpora.imm.load
path: null # by default imm in the datasets directory
mend_eyes: false # true corrects the swapped eye corners in nine files
hints:
  n_folds: null # a test-only corpus
