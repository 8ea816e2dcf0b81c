# Published: q = p^0.6.
power:
  _target_: calib.Design
  risks: {name: uniform, loc: 0.05, scale: 0.9}
  reported: {name: power, exponent: 0.6}
