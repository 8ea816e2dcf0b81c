"""The three designs of the published study, on which the every-replicate gates bind."""

from calib.designs.design import Design

_RISKS = {"name": "uniform", "loc": 0.05, "scale": 0.9}

PUBLISHED = {
    "slope": Design(risks=_RISKS, reported={"name": "logistic", "slope": 0.5}),
    "power": Design(risks=_RISKS, reported={"name": "power", "exponent": 0.6}),
    "identity": Design(risks=_RISKS, reported={"name": "identity"}),
}
