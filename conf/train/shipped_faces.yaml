# The shipped dct model's training corpus. Its rendered subjects are in no default corpus.
defaults: [shipped_photographs, _self_]

corpus:
  corpora:
    rendered: {_target_: fhgbench.corpora.synthetic_stills.load, n_subjects: 40, images_per_subject: 3, seed: 2010}
