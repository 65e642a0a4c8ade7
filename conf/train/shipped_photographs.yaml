# The shipped facemesh model's training corpus.
defaults: [london_canada, _self_]

corpus:
  corpora:
    london: {part: training}
