# @package _global_
task:
  module: fhgbench.tasks.agreement
  uses: [input, reference, output, labels, tiers, reference_tiers, checked_tier, duration]

reference: null # the annotations that input is compared with: an .eaf file, a directory of them, events or a manifest
labels: null # the labels to compare; by default all
tiers: null # names or patterns of the input's ELAN tiers; by default all
reference_tiers: null # the same for the reference
checked_tier: null # an ELAN tier that marks the time spans to compare
duration: null # each recording's length in seconds, for kappa; by default up to its last event
