# After Dimitriadis et al., strength 0.9: six steps.
steps:
  _target_: calib.Design
  scores: {name: uniform}
  curve: {name: steps, count: 6}
