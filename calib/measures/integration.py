"""Put a map and a truth on common quadrature nodes, fine enough for exact integrals."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from calib.calibrators import Calibrator
from calib.designs import Design, Rule
from calib.maps import Map, Opaque, Shuffled
from calib.numerics import Array, panels
from calib.numerics.extremes import greatest

# Bounds on roughness x width per panel. For a smooth map the rule's error is about the square of that.
_SMOOTH_TOLERANCE = 1e-7
_OPAQUE_TOLERANCE = 3e-6
_EVEN_POINTS = (np.arange(2**15) + 0.5) / 2**15
_MOST_PANELS = 40_000


@dataclass(eq=False)
class Resolved:
    """A map's values on the nodes of a rule."""

    design: Design
    map: Map
    rule: Rule
    values: Array
    shuffled: bool = False  # the values go to rows at random

    def mean(self, values: Array) -> float:
        """The integral over the design of one value per node."""
        return float(self.rule.weights.dot(values))

    def on(self, edges: Array) -> "Resolved":
        """The same map on other panels."""
        rule = self.design.rule_on(edges)
        return Resolved(self.design, self.map, rule, _evaluate(self.map, rule.scores))


def own_map(model: Any) -> Map | None:
    """The map of a fitted calibrator of ours, unless a subclass predicts in some other way."""
    return getattr(model, "map_", None) if getattr(type(model), "predict", None) is Calibrator.predict else None


def resolve(design: Design, fitted: Any, points: Rule | None = None) -> Resolved:
    """Resolve a map, a fitted calibrator or any function of an array of scores. `points` fixes the nodes."""
    if not isinstance(fitted, Map):
        fitted = own_map(fitted) or Opaque(_predictor(fitted))
    if isinstance(fitted, Shuffled):
        inner = resolve(design, fitted.inner, points)
        return Resolved(design, fitted, inner.rule, inner.values, shuffled=True)
    if points is not None:
        return Resolved(design, fitted, points, _evaluate(fitted, points.scores))
    if fitted.pieces == "unknown":
        return _resolve_opaque(design, fitted)
    rule = design.rule(fitted.breakpoints)
    resolved = Resolved(design, fitted, rule, fitted(rule.scores))
    return resolved if fitted.pieces == "linear" else _refine(resolved, _SMOOTH_TOLERANCE)


def _predictor(model: Any) -> Any:
    """A classifier's `predict` gives labels, so its `predict_proba` comes first."""
    if hasattr(model, "predict_proba"):
        return lambda scores: np.reshape(model.predict_proba(scores), (len(scores), -1))[:, -1]
    return getattr(model, "predict", model)


def _resolve_opaque(design: Design, fitted: Map) -> Resolved:
    rule = _opaque_start(design)
    values = _evaluate(fitted, rule.scores)
    some = slice(None, None, -37)
    if np.abs(_evaluate(fitted, rule.scores[some]) - values[some]).max() > 1e-6:
        # Not a function of the score alone, so unequal weights would land on the wrong answers.
        return resolve(design, fitted, design.rule_at(_EVEN_POINTS))
    return _refine(Resolved(design, fitted, rule, values), _OPAQUE_TOLERANCE)


@functools.lru_cache(maxsize=4)
def _opaque_start(design: Design) -> Rule:
    """Nodes under 1/1000 of the scores apart: a jump is always found, but a narrower spike can be missed."""
    return design.rule_on(np.union1d(design.base_rule.edges, np.linspace(0, 1, 257)))


def _refine(resolved: Resolved, tolerance: float) -> Resolved:
    for _ in range(12):
        edges = resolved.rule.edges
        rough = panels.roughness(resolved.values)
        if resolved.map.pieces == "unknown":
            rough += panels.mismatch(resolved.values) / 10  # such a jump is within 2% of the edge
        coarse = rough * (edges[1:] - edges[:-1]) > tolerance
        if not greatest(coarse) or len(edges) > _MOST_PANELS:
            break
        resolved = resolved.on(panels.split(edges, coarse, 8))
    return resolved


def _evaluate(fitted: Map, scores: Array) -> Array:
    values = fitted(scores)
    finite = np.isfinite(values)
    if not finite.all():
        row = finite.argmin()
        raise FloatingPointError(f"predicted {values[row]} for the score {float(scores[row])!r}")
    return values
