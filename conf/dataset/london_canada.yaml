defaults:
  - london@corpora.london
  - canada@corpora.canada

_target_: fhgbench.corpora.combined_stills.load
