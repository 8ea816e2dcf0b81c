"""The truths that AutoCalibrator is measured on."""

from pathlib import Path

import yaml

from calib import Design, random_design

SIZES = (250, 1000, 4000)
HELD_OUT_SERIES = 2027  # nothing was tuned on it


def held_out(count: int = 24) -> dict[str, Design]:
    return {f"random_{index}": random_design(HELD_OUT_SERIES, index) for index in range(count)}


def catalogue() -> dict[str, Design]:
    """The increasing truths of configs/distortion."""
    designs = {}
    for path in sorted((Path(__file__).parents[1] / "configs" / "distortion").glob("*.yaml")):
        for name, spec in yaml.safe_load(path.read_text()).items():
            if name != "defaults":  # a file that only lists others
                designs[name] = Design(**{key: value for key, value in spec.items() if key != "_target_"})
    return {name: design for name, design in designs.items() if design.increasing}
