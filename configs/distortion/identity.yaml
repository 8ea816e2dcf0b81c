# Published: q = p.
identity:
  _target_: calib.Design
  risks: {name: uniform, loc: 0.05, scale: 0.9}
  reported: {name: identity}
