"""Solvers and elementary functions on plain arrays, with no input checks."""

from calib.numerics.links import Array, Indices, expit, logit, softplus

__all__ = ["Array", "Indices", "expit", "logit", "softplus"]
