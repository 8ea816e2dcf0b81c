# One label in ten is flipped.
label_noise:
  _target_: calib.Design
  scores: {name: beta, a: 0.4, b: 0.4}
  curve: {name: noisy, floor: 0.1, ceiling: 0.9}
