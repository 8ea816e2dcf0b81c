"""Numbers from one replicate: exact errors against a known truth, and estimates and tests from a sample."""

from calib.measures.exact import MEASURES, exact_error

__all__ = ["MEASURES", "exact_error"]
