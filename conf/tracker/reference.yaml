# No tracker: use the corpus's reference points.
{}
