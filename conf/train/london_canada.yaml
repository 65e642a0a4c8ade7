defaults:
  - /dataset@corpus: london_canada
