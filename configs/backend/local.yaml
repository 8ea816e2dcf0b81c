_target_: calib.simulation.Local
