# The subjects differ from those of dataset=synthetic_stills.
corpus: {_target_: fhgbench.corpora.synthetic_stills.load, n_subjects: 40, images_per_subject: 12, seed: 1}
