# The shipped model's training parameters, for dataset=gesture_practice.
defaults:
  - network

n_networks: 4
n_steps: 2600
reference_minutes: null
width: 40
dilations: [1, 2, 4, 8, 4]
scored_steps: 40
weight_decay: 0.1
# nod and shake: from NOMCO's six development speakers. sad and smile: from their rates on LSE.
thresholds: {nod: 0.55, shake: 0.75, sad: 0.3, smile: 0.5} # fixed, instead of calibrated
sustained_labels: [nod, shake, smile]
search_decoding: false
pose_labels: [head_forward, head_up, nod, shake, tilt, turn]
augmentation:
  log_speed_std: 0.15
  log_amplitude_std: 0.2
  identity_offset_scale: 0
  max_distractor_scale: 0.1
  truncation_probability: 0.15
