# A rigid face that NOMCO's published keypoint drives, for models that require landmarks.
defaults:
  - nomco

subpixel: false
proxy: true
