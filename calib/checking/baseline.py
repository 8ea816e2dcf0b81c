"""A calibrator's CE in every replicate, as a JSON file for git."""

import hashlib
import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from calib.atomic import write_text
from calib.checking.comparison import Change, compare
from calib.checking.plan import TARGET, Plan
from calib.designs import Design
from calib.errors import InputError, require
from calib.numerics import Array
from calib.simulation import Draws, Results

FORMAT = 1
_KIND = "calib baseline"


@dataclass(frozen=True)
class Baseline:
    plan: Plan
    errors: dict[tuple[str, int], Array]

    @staticmethod
    def of(plan: Plan, results: Results) -> "Baseline":
        return Baseline(plan, {(d, n): results.values(d, n, TARGET) for d in plan.designs for n in plan.sizes})

    @property
    def usable(self) -> bool:
        """Whether most replicates of every cell have a CE to compare with."""
        return all(np.isfinite(values).sum() >= max(2, len(values) / 2) for values in self.errors.values())

    def changes(self, now: "Baseline") -> dict[tuple[str, int], Change]:
        return {cell: compare(before, now.errors[cell], len(self.errors)) for cell, before in self.errors.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """One line per design and per cell, so that a diff shows which moved. A failed replicate is null."""
        plan = self.plan
        head = {"kind": _KIND, "format_version": FORMAT, "seed": plan.seed, "replicates": plan.replicates}
        head |= {"sizes": list(plan.sizes), "uniforms": _uniforms(plan)}
        designs: list[dict[str, Any]] = [
            {"name": name, "spec": d.spec, "probe": _probe(d)} for name, d in plan.designs.items()
        ]
        cells: list[dict[str, Any]] = [
            {"design": design, "n": n, "ce": [None if math.isnan(value) else float(f"{value:.5g}") for value in values]}
            for (design, n), values in self.errors.items()
        ]
        lines = [f'  "{key}": {json.dumps(value)}' for key, value in head.items()]
        for key, items in (("designs", designs), ("cells", cells)):
            body = ",\n".join(f"    {json.dumps(item, separators=(',', ':'))}" for item in items)
            lines.append(f'  "{key}": [\n{body}\n  ]')
        write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Baseline":
        """Read a baseline, and make sure that its draws can be replayed here."""
        require(Path(path).is_file(), f"no baseline at {path}; write one with --save-baseline")
        try:
            data = json.loads(Path(path).read_bytes())
            require(isinstance(data, dict) and data.get("kind") == _KIND, "it is not a calib baseline")
            require(data["format_version"] <= FORMAT, f"its format {data['format_version']} needs a newer calib")
            baseline = _parse(data)
            require(baseline.usable, "most replicates of one of its cells failed")
            same = data["uniforms"] == _uniforms(baseline.plan) and all(
                np.allclose(entry["probe"], _probe(baseline.plan.designs[entry["name"]]), rtol=0, atol=1e-6)
                for entry in data["designs"]
            )
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"cannot use the baseline {path}: {reason}") from None
        require(
            same,
            f"the draws of {path} cannot be replayed with NumPy {np.__version__}, so nothing was compared; "
            "save a new baseline from a commit that you trust",
        )
        return baseline


def _parse(data: dict[str, Any]) -> Baseline:
    # A baseline arrives by pull request, so it must not be able to name code to run.
    require('"function"' not in json.dumps([entry["spec"] for entry in data["designs"]]), "a design names a function")
    designs = {entry["name"]: Design(**entry["spec"]) for entry in data["designs"]}
    plan = Plan(int(data["replicates"]), int(data["seed"]), designs, tuple(int(n) for n in data["sizes"]))
    errors = {(cell["design"], cell["n"]): np.array(cell["ce"], dtype=np.float64) for cell in data["cells"]}
    whole = all(values.shape == (plan.replicates,) and not (values < 0).any() for values in errors.values())
    planned = {(design, n) for design in designs for n in plan.sizes}
    require(errors and whole and set(errors) == planned, "its cells do not match its designs, sizes and replicates")
    plan.experiment({})  # its limits
    return Baseline(plan, errors)


def _uniforms(plan: Plan) -> str:
    """A digest of the first and last replicates' random numbers, which are the same on every CPU."""
    ends = [Draws().uniforms(min(plan.sizes), plan.seed, replicate) for replicate in (0, plan.replicates - 1)]
    return hashlib.sha256(np.array(ends, dtype="<f8").tobytes()).hexdigest()[:16]


def _probe(design: Design) -> list[float]:
    """Scores and truths at three points: enough to notice that a spec has come to mean something else."""
    return [round(float(value), 8) for value in np.concatenate(design.at(np.array([0.113, 0.527, 0.941])))]
