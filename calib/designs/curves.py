"""Functions from [0, 1] to [0, 1]: a true curve c(q), or a distortion q = g(p)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from calib import maps
from calib.errors import require, unknown
from calib.loading import load
from calib.numerics import Array, expit, logit, softplus
from calib.numerics.panels import first_reaching

Spec = Mapping[str, Any]


@dataclass(frozen=True)
class Curve:
    function: Callable[[Array], Array]
    inverse: Callable[[Array], Array] | None = None
    breakpoints: Array = field(default_factory=lambda: np.empty(0))

    def invert(self, values: Array) -> Array:
        return first_reaching(self.function, values) if self.inverse is None else self.inverse(values)


def _logit(x: Array) -> Array:
    return logit(x, 5e-324)


def identity() -> Curve:
    """x."""
    return Curve(lambda x: x, lambda x: x)


def power(exponent: float, factor: float = 1.0) -> Curve:
    """factor * x^exponent."""
    require(exponent > 0 and factor > 0, f"a power needs a positive exponent and factor, not {exponent}, {factor}")
    return Curve(lambda x: factor * x**exponent, lambda y: (y / factor) ** (1 / exponent))


def logistic(slope: float = 1.0, shift: float = 0.0, quadratic: float = 0.0, cubic: float = 0.0) -> Curve:
    """expit(shift + slope z + quadratic z^2 + cubic z^3), with z = logit x."""
    coefficients = np.array([shift, slope, quadratic, cubic] if quadratic or cubic else [shift, slope], float)
    basis = maps.Polynomial(len(coefficients) - 1)
    inverse = None if quadratic or cubic or not slope else lambda y: expit((_logit(y) - shift) / slope)
    return Curve(lambda x: expit(basis.combine(coefficients, _logit(x))), inverse)


def beta(a: float = 1.0, b: float = 1.0, shift: float = 0.0) -> Curve:
    """expit(shift + a ln x - b ln(1 - x))."""
    return Curve(lambda x: expit(shift - a * softplus(-_logit(x)) + b * softplus(_logit(x))))


def link(family: str, slope: float = 1.0, shift: float = 0.0) -> Curve:
    """F(shift + slope * logit x), where F is the inverse of the probit, cloglog, loglog or cauchit link."""
    links: dict[str, Callable[[Array], Array]] = {
        "probit": special.ndtr,
        "cloglog": lambda z: -np.expm1(-np.exp(z.clip(None, 700))),
        "loglog": lambda z: np.exp(-np.exp(-z.clip(-700, None))),
        "cauchit": lambda z: 0.5 + np.arctan(z) / np.pi,
    }
    if family not in links:
        raise unknown("link", family, links)
    return Curve(lambda x: links[family](shift + slope * _logit(x)))


def knots(x: Sequence[float], y: Sequence[float], smooth: bool = False, logits: bool = False) -> Curve:
    """Through the points (x[i], y[i]), and flat beyond them. With `logits`, both are logits.

    Straight between the points or, with `smooth`, a cubic that is monotone wherever they are.
    """
    xs, ys = np.array(x, dtype=np.float64), np.array(y, dtype=np.float64)
    require(len(xs) == len(ys) > 1 and (np.diff(xs) > 0).all(), "knots need increasing x, and one y for each")
    require(logits or 0 <= xs[0] < xs[-1] <= 1, "the knots' x must lie from 0 to 1, unless `logits` is true")
    through: Callable[[Array], Array] = maps.Linear(xs, ys)
    if smooth:
        from scipy.interpolate import PchipInterpolator

        cubic = PchipInterpolator(xs, ys)
        through = lambda v: cubic(v.clip(xs[0], xs[-1])).clip(ys.min(), ys.max())  # noqa: E731
    if logits:
        return Curve(lambda v: expit(through(_logit(v))), breakpoints=expit(xs))
    return Curve(through, breakpoints=xs)


def steps(count: int = 10, x: Sequence[float] | None = None, y: Sequence[float] | None = None) -> Curve:
    """(floor(count x) + 1/2) / count; or the levels y, with a jump at each x between them."""
    require(count >= 1, f"count must be at least 1, not {count}")
    jumps = np.arange(1, count) / count if x is None else np.array(x, dtype=np.float64)
    levels = (np.arange(len(jumps) + 1) + 0.5) / (len(jumps) + 1) if y is None else np.array(y, dtype=np.float64)
    require(
        len(levels) == len(jumps) + 1 and (np.diff(jumps) > 0).all(),
        "steps need increasing x, and one more y",
    )
    return Curve(maps.Steps(jumps, levels), breakpoints=jumps)


def wave(strength: float) -> Curve:
    """1/2 - (2k - 1)(x - 1/2) + 8k (x - 1/2)^3, with k the strength. Not monotone for k > 1/2."""
    return Curve(lambda x: 0.5 + (x - 0.5) * (1 - 2 * strength + 8 * strength * (x - 0.5) ** 2))


def stairs() -> Curve:
    """(t(t(3 pi x + pi)) - pi) / (3 pi), with t(v) = v - sin v."""

    def tread(v: Array) -> Array:
        return np.asarray(v - np.sin(v))

    return Curve(lambda x: ((tread(tread(3 * np.pi * x + np.pi)) - np.pi) / (3 * np.pi)).clip(0, 1))


def blend(weight: float, towards: Spec, start: Spec | None = None) -> Curve:
    """(1 - weight) start(x) + weight towards(x). The start is x unless given."""
    first, second = identity() if start is None else curve(**start), curve(**towards)
    return Curve(
        lambda x: (1 - weight) * first.function(x) + weight * second.function(x),
        breakpoints=np.union1d(first.breakpoints, second.breakpoints),
    )


def noisy(floor: float, ceiling: float, inner: Spec | None = None) -> Curve:
    """floor + (ceiling - floor) inner(x), as when labels are flipped at random. The inner curve is x unless given."""
    clean = identity() if inner is None else curve(**inner)
    return Curve(lambda x: floor + (ceiling - floor) * clean.function(x), breakpoints=clean.breakpoints)


def function(target: str | Callable[..., Array], breakpoints: Sequence[float] = (), **arguments: Any) -> Curve:
    """target(x, **arguments), for a function of an array or its name (`pkg.mod:name` or `file.py:name`)."""
    call = load(target) if isinstance(target, str) else target
    return Curve(maps.Opaque(lambda x: call(x, **arguments)), breakpoints=np.array(breakpoints, dtype=np.float64))


def fitted(map: Spec) -> Curve:
    """A fitted map, in the form that `Map.to_dict` gives."""
    rebuilt = maps.from_dict(map)
    return Curve(rebuilt, breakpoints=rebuilt.breakpoints)


CURVES: dict[str, Callable[..., Curve]] = {
    builder.__name__: builder
    for builder in (
        identity,
        power,
        logistic,
        beta,
        link,
        knots,
        steps,
        wave,
        stairs,
        blend,
        noisy,
        function,
        fitted,
    )
}


def curve(name: str, **parameters: Any) -> Curve:
    if name not in CURVES:
        raise unknown("curve", name, CURVES)
    return CURVES[name](**parameters)
