# @package _global_
experiment: paper

hydra:
  sweeper:
    params:
      dataset: buhmap_tracks,lse_gfe,javanese
      classifier: range_forest,minirocket
      seed: 0,1,2
