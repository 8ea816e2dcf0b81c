"""Claims about replicates, their verdicts, and the negative controls that must fail them."""

from calib.gates.claims import (
    FALSE_ALARMS,
    Claim,
    always,
    always_below,
    lower_bound,
    margin,
    mean_below,
    mean_near,
    rate_above,
    rate_at_least,
    rate_at_most,
    rate_within,
)
from calib.gates.ledger import Ledger, Verdict

__all__ = [
    "FALSE_ALARMS",
    "Claim",
    "Ledger",
    "Verdict",
    "always",
    "always_below",
    "lower_bound",
    "margin",
    "mean_below",
    "mean_near",
    "rate_above",
    "rate_at_least",
    "rate_at_most",
    "rate_within",
]
