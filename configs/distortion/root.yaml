# After Kängsepp et al., weighted for a raw CE of 0.1.
root:
  _target_: calib.Design
  risks: {name: uniform}
  reported: {name: blend, weight: 0.5477, towards: {name: power, exponent: 0.5}}
