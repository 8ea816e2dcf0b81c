"""Known truths."""

from calib.designs.design import Design, Rule
from calib.designs.published import PUBLISHED
from calib.designs.random_truths import random_design

__all__ = ["PUBLISHED", "Design", "Rule", "random_design"]
