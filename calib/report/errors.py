"""Tables and figures of calibration error, shared by the studies and by `calib check`."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from calib.report.parts import Dots, Figure, Plot, Series, Table
from calib.simulation import Estimate, Experiment, Portrait, Results

Z95 = 1.959964
_MOST_PORTRAITS = 40


def estimates_table(
    name: str,
    caption: str,
    results: Results,
    methods: Sequence[str],
    text: Callable[[str, int, str], str] | None = None,
    folded: bool = False,
) -> Table:
    """One row per design and size, one column per method: by default mean CE, with any failures counted."""

    def mean_ce(design: str, n: int, method: str) -> str:
        values = results.values(design, n, method)
        failed = int(np.isnan(values).sum())
        return f"{Estimate.of(values):.4f}" + (f" ({failed} failed)" if 0 < failed < len(values) else "")

    rows = [
        {"design": design, "n": f"{n:,}"} | {method: (text or mean_ce)(design, n, method) for method in methods}
        for design in results.experiment.designs
        for n in results.experiment.sizes
    ]
    return Table(name, caption, rows, folded)


def error_figure(results: Results, methods: Mapping[str, Sequence[str]]) -> Figure:
    """For each design's methods, CE against n on log axes or, at a single size, one dot each."""
    sizes = sorted(results.experiment.sizes)
    charts: list[Plot | Dots] = []
    for design, shown in methods.items():
        estimates = np.array([[results.estimate(design, n, method) for n in sizes] for method in shown])
        mean, reach = estimates[..., 0], Z95 * np.nan_to_num(estimates[..., 1])
        if len(sizes) == 1:
            title = f"{design}, n = {sizes[0]:,}"
            charts.append(
                Dots(title, "mean CE", shown, mean[:, 0], (mean - reach)[:, 0], (mean + reach)[:, 0], guide=0)
            )
        else:
            series = [
                Series(method, sizes, y, np.maximum(y - half, y / 4), y + half, "marked")
                for method, y, half in zip(shown, mean, reach, strict=True)
                if np.nanmax(y, initial=0) > 1e-9
            ]
            charts.append(Plot(design, "n", "mean CE", series, "log", "log"))
    return Figure("ce", "Mean CE, with 95% Monte Carlo intervals.", charts)


def portraits(experiment: Experiment, methods: Sequence[str], n: int) -> Experiment:
    """The fits behind `curves_figure`: the first replicates of an experiment, at one size."""
    return Experiment(
        Portrait(draws=experiment.procedure.draws),
        experiment.designs,
        [n],
        {name: experiment.methods[name] for name in methods},
        min(experiment.replicates, _MOST_PORTRAITS),
        experiment.seed,
    )


def curves_figure(results: Results, methods: Mapping[str, Sequence[str]]) -> Figure:
    """For each design, the true curve against the band of its methods' fitted curves. Takes `portraits`."""
    (n,) = results.experiment.sizes
    charts = []
    for design, shown in methods.items():
        scores, truth = Portrait.grid(results.experiment.designs[design])
        series = [Series("", scores[[0, -1]], scores[[0, -1]], kind="guide")]
        for method in shown:
            curves = results.matrix(design, n, method)[:, :-1]
            if len(done := curves[~np.isnan(curves[:, 0])]):
                low, middle, high = np.quantile(done, [0.05, 0.5, 0.95], axis=0)
                series.append(Series(method, scores, middle, low, high))
        series.append(Series("truth", scores, truth, kind="points" if len(np.unique(scores)) <= 20 else "line"))
        charts.append(Plot(design, "score", "probability", series))
    caption = (
        f"The true curve, against the median and middle 90% of {results.experiment.replicates} fitted curves "
        f"at n = {n:,}. The dashed diagonal is the raw score."
    )
    return Figure("curves", caption, charts)
