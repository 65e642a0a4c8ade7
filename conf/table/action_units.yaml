# @package _global_
defaults:
  - override /ensemble: action_units
  - override /protocol: presence
  - override /dataset: synthetic_expressions

table:
  number: action-units
  title: AUC by action unit
  synthetic_dataset: synthetic_expressions
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.expression_tables.build_action_unit_table
