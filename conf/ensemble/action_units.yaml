# @package _global_
# Kanade's outline: motion and appearance change in the subject's canonical frame. Use it with protocol=presence.
defaults:
  - /features@ensemble.members.motion.features: canonical_motion
  - /classifier@ensemble.members.motion.classifier: pooled_ridge
  - /features@ensemble.members.appearance.features: canonical_appearance
  - /classifier@ensemble.members.appearance.classifier: pooled_ridge
  - override /fusion: sum

ensemble:
  members:
    motion: {description: of the points in the canonical frame}
    appearance: {description: its change in that frame}
