_target_: fhgbench.features.micro_patterns.MicroPatterns
rate: 3
model: smooth # type of Markov random field: smooth or ising
attribute: intensity # value at each site: intensity or gabor
order: 1
