"""Studies of real scikit-learn models, trained on simulated features with a known P(y | x)."""
