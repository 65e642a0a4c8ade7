# @package _global_
# `make leaderboard`: the baselines, the thesis's best methods and the modern ensemble, on the three real corpora.
experiment: leaderboard

hydra:
  sweeper:
    params:
      dataset: buhmap_tracks,lse_gfe,javanese
      +method: minirocket,dtw,hcrf,nmf_mnn,thesis_fusion,modern
      seed: 0,1,2
