# @package _global_
task:
  module: fhgbench.tasks.report
  uses: [input, output, baseline]
  print_tables: true # also print the leaderboards

baseline: null # words of the name of the method that the others are tested against; by default each test's best
