# After Dimitriadis et al.: the wave at a strength where it is not monotone.
dip:
  _target_: calib.Design
  scores: {name: uniform}
  curve: {name: wave, strength: 0.9}
