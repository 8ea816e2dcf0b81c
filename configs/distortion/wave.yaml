# After Dimitriadis et al.: flat in the middle.
wave:
  _target_: calib.Design
  scores: {name: uniform}
  curve: {name: wave, strength: 0.5}
