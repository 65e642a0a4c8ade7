defaults:
  - /dataset@corpus: bosphorus
