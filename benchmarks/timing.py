"""The clock, the inputs and the rows that every benchmark shares."""

import contextlib
import io
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

SCORES = ("uniform", "tied", "skewed", "sorted")


def draw(rows: int, scores: str = "uniform", seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Scores of one of the kinds in SCORES, and outcomes whose true probability is score^1.3."""
    rng = np.random.default_rng(seed)
    q = rng.beta(0.3, 4.0, rows) if scores == "skewed" else rng.random(rows)
    if scores == "tied":
        q = (np.floor(q * 100) + 0.5) / 100
    elif scores == "sorted":
        q.sort()
    elif scores not in SCORES:
        raise ValueError(f"unknown scores {scores!r}; choose from {', '.join(SCORES)}")
    return q, (rng.random(rows) < q**1.3).astype(np.int64)


def race(calls: dict[str, Callable[[], object]], budget: float = 0.1) -> dict[str, float]:
    """The least CPU time in seconds of each call, on one thread, with output and warnings muted.

    The calls take turns, so that a busy spell slows them alike. Each has about `budget` seconds and runs
    at least twice, unless a single run takes ten times that.
    """
    times: dict[str, list[float]] = {name: [] for name in calls}
    with threadpool_limits(1), warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        for turn in range(1, 6):
            for name, call in calls.items():
                own = times[name]
                while sum(own) < (10 * budget if len(own) < 2 else budget * turn / 5):
                    start = time.process_time()
                    call()
                    own.append(time.process_time() - start)
    return {name: min(own) for name, own in times.items()}


def seconds(call: Callable[[], object], budget: float = 0.1) -> float:
    """The least CPU time of one call."""
    return race({"": call}, budget)[""]


def timing(
    subject: str, rows: int | None, ours: float, peers: Mapping[str, float | None] | None = None, **more: Any
) -> dict[str, Any]:
    """One row of a table: our seconds beside those of the fastest peer that ran. `more` adds or replaces cells."""
    ran = {name: spent for name, spent in (peers or {}).items() if spent}
    peer = min(ran, key=ran.get, default=None)
    row = {"subject": subject, "interface": "python", "rows": rows, "scores": "", "ours_s": ours}
    return row | {"peer": peer, "peer_s": ran.get(peer), "ratio": peer and ran[peer] / ours} | more
