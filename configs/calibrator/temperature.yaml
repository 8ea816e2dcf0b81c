temperature:
  _target_: calib.TemperatureScaling
  grid: null
