# Use the detector's pretrained model, if it has one that was not trained on a test subject.
# Otherwise use subject folds or, for a test-only corpus, train on London and Canada.
defaults:
  - /dataset@corpus: london_canada

prefer_pretrained: true # false always trains a new model
n_folds: ${oc.select:dataset.hints.n_folds,5}
