_target_: fhgbench.spotting.spotter.Spotter
n_networks: 5
n_steps: 800
reference_minutes: 30
width: 32
dilations: [1, 2, 6, 12]
band_inputs: true
batch_size: 24
scored_steps: 32
learning_rate: 0.01
weight_decay: 0.4
calibrate: true
search_decoding: true
thresholds: null
sustained_labels: null
pose_labels: null
adaptation_steps: 60
adaptation_learning_rate: 0.0004
augmentation:
  _target_: fhgbench.spotting.training_data.AugmentationConfig
  log_speed_std: 0.3
  log_amplitude_std: 0.5
  identity_offset_scale: 0.7
  max_distractor_scale: 0.4
  truncation_probability: 0.3
