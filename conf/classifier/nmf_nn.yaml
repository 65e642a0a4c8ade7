defaults:
  - nmf_mnn
  - _self_

rule: nn # distance to a class is the minimum over its clips
