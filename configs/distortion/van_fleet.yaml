# The van batteries of the worked example.
van_fleet:
  _target_: calib.Design
  risks: {name: uniform, loc: 0.02, scale: 0.58}
  reported: {name: power, exponent: 0.6}
