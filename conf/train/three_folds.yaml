n_folds: 3 # the tables' default
