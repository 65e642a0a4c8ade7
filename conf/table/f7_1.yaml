# @package _global_
defaults:
  - override /ensemble: thesis
  - override /dataset: buhmap_tracks

table:
  number: "7.1"
  title: Recognition rates by classifier and by gesture
  thesis_data: BUHMAP, with its own tracker
  uses: [ensemble]
  build:
    _target_: fhgbench.thesis.recognition_figures.build_recall_figure
    thesis_recalls:
      C1: {shake: 100, head_up: 96.4, head_forward: 92.8, sad: 60, nod: 75, smile: 92.8, smile_nod: 78}
      C2: {shake: 100, head_up: 96.4, head_forward: 72.8, sad: 92.8, nod: 78.2, smile: 81.8, smile_nod: 89.1}
      C3: {shake: 96.4, head_up: 92.7, head_forward: 94.5, sad: 72.7, nod: 89.1, smile: 85.5, smile_nod: 74.6}
      C4: {shake: 98.2, head_up: 98.2, head_forward: 85.5, sad: 52.8, nod: 76.4, smile: 94.6, smile_nod: 85.5}
      C5: {shake: 78.2, head_up: 83.7, head_forward: 27.7, sad: 49.2, nod: 25.6, smile: 51, smile_nod: 18.2}
      C6: {shake: 85.5, head_up: 98.2, head_forward: 100, sad: 65.6, nod: 36.3, smile: 85.5, smile_nod: 60}
      C7: {shake: 61.8, head_up: 67.3, head_forward: 52.7, sad: 54.5, nod: 58.2, smile: 27.3, smile_nod: 76.4}
      C8: {shake: 100, head_up: 90.1, head_forward: 81.8, sad: 76.4, nod: 81.8, smile: 69.1, smile_nod: 60}
