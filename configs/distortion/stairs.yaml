# After Kängsepp et al., weighted for a raw CE of 0.08.
stairs:
  _target_: calib.Design
  risks: {name: uniform}
  reported: {name: blend, weight: 0.6211, towards: {name: stairs}}
