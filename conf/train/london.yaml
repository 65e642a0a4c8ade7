defaults:
  - /dataset@corpus: london
