_target_: fhgbench.corpora.buhmap_tracks.load
path: null # a directory of such tracks; by default the published ones are downloaded
neutral: false
hints:
  tracks: OpenFace's tracks of the thesis's videos
  # The model sizes of section 6.1.1. Other classes use classifier.n_states and classifier.n_mix.
  states: {sad: 3, smile: 3, smile_nod: 5}
  mixtures: {smile_nod: 6}
