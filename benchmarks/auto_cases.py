"""The truths that AutoCalibrator is measured on."""

from pathlib import Path

import yaml

from calib import Design, random_design

SIZES = (250, 1000, 4000)
HELD_OUT_SERIES = 2027  # nothing was tuned on it


def held_out(count: int = 24) -> dict[str, Design]:
    return {f"random_{index}": random_design(HELD_OUT_SERIES, index) for index in range(count)}


def catalogue() -> dict[str, Design]:
    """The increasing truths of `distortion=catalogue`."""
    folder, designs = Path(__file__).parents[1] / "configs" / "distortion", {}
    for name in sorted(yaml.safe_load((folder / "catalogue.yaml").read_text())["defaults"]):
        spec = yaml.safe_load((folder / f"{name}.yaml").read_text())[name]
        designs[name] = Design(**{key: value for key, value in spec.items() if key != "_target_"})
    return {name: design for name, design in designs.items() if design.increasing}
