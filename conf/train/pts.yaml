defaults:
  - /dataset@corpus: pts
