# After Dimitriadis et al., strength 0.5.
kink:
  _target_: calib.Design
  scores: {name: uniform}
  curve: {name: knots, x: [0.0, 0.6, 1.0], y: [0.0, 0.2, 1.0]}
