temperature:
  _target_: calib.TemperatureScaling
  grid: 50
