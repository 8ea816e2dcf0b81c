# Deep-net confidence, after Roelofs et al.: c = exp(-0.03) q^1.27.
deep_power:
  _target_: calib.Design
  scores: {name: beta, a: 1.12, b: 0.11}
  curve: {name: power, exponent: 1.27, factor: 0.9704455335}
