_target_: fhgbench.corpora.lse_gfe.load
path: null # the manifest of a modified copy; by default the published tracks are downloaded
