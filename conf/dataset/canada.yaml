_target_: fhgbench.corpora.webmorph.load_canada
path: null # a local copy; by default the published files are downloaded
