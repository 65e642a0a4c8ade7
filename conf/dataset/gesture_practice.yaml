_target_: fhgbench.corpora.gesture_practice.load
path: null # as for buhmap_tracks
recordings_per_subject: 60
seconds: 40 # the duration of each recording
seed: 0
