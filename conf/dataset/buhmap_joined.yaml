_target_: fhgbench.corpora.buhmap_joined.load
path: null # as for buhmap_tracks
blank: false # a negative control: the same boundaries and labels without the gestures
seed: 0 # of the order and the pauses
