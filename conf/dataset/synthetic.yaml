_target_: fhgbench.corpora.synthetic.load
n_subjects: 8
repetitions: 3
neutral: false
fps: 30
seed: 0 # of the subjects and their motions
hints:
  tracks: synthetic points
