_target_: fhgbench.corpora.nomco.load
path: null # a directory of such tables; by default the published ones are downloaded
subpixel: true
proxy: false
hints:
  # With "no movement", the four classes of Paggio et al. (2020).
  frame_classes:
    nod: [nod, up_nod]
    shake: [shake]
    other: [tilt, turn, waggle, head_forward, head_backward, head_other]
