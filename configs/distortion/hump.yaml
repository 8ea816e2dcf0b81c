# Risk rises with the score, then falls.
hump:
  _target_: calib.Design
  scores: {name: beta, a: 2.0, b: 2.0}
  curve: {name: knots, x: [0.0, 0.4, 0.75, 1.0], y: [0.05, 0.4, 0.75, 0.55], smooth: true}
