_target_: fhgbench.corpora.webmorph.load_london
path: null # a local copy; by default the published files are downloaded
part: all # or held_back (the 11 subjects that no shipped model is trained on), or training (the others)
