_target_: fhgbench.corpora.bosphorus.load
path: null # by default bosphorus in the datasets directory
