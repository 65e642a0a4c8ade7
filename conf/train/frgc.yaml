defaults:
  - /dataset@corpus: frgc
