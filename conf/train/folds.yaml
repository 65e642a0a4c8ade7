n_folds: 5 # of the test corpus, by subject
