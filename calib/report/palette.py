"""One colour and marker per label, the same throughout a report."""

import itertools
from typing import NamedTuple


class Style(NamedTuple):
    colour: str
    marker: str


# Okabe and Ito's colours, then Paul Tol's muted set: both made for colour-blind readers. No sixteen colours
# are all distinct to everyone, so markers differ too.
_METHODS = {
    "platt": Style("#0072B2", "o"),
    "isotonic": Style("#E69F00", "s"),
    "temperature": Style("#CC79A7", "^"),
    "streaming_isotonic": Style("#009E73", "D"),
    "nearly_isotonic": Style("#56B4E9", "v"),
    "auto": Style("#D55E00", "*"),
    "spline": Style("#332288", "P"),
    "beta": Style("#117733", "X"),
    "quadratic": Style("#882255", "p"),
    "centered_isotonic": Style("#999933", "<"),
    "venn_abers": Style("#AA4499", ">"),
    "histogram": Style("#44AA99", "h"),
    "scaling_binning": Style("#CC6677", "d"),
    "nearly_isotonic_converged": Style("#88CCEE", "H"),
    "prior_correction": Style("#DDCC77", "8"),
    "online_platt": Style("#6699CC", "o"),
}
_NEUTRAL = {"truth": Style("#000000", "o"), "raw": Style("#777777", "x"), "constant": Style("#AAAAAA", "+")}


def palette(labels: list[str]) -> dict[str, Style]:
    """Built-in methods keep their style in every report; other labels take the styles left over."""
    unused = [style for name, style in _METHODS.items() if name not in labels]
    spare = itertools.chain(unused, itertools.cycle(Style(style.colour, "1") for style in _METHODS.values()))
    known = _METHODS | _NEUTRAL
    return {label: known.get(label) or next(spare) for label in dict.fromkeys(labels)}
