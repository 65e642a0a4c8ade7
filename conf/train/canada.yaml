defaults:
  - /dataset@corpus: canada
