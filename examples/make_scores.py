"""Write examples/scores.csv: 1,500 held-out scores of an overconfident model, with about 4% events."""

from pathlib import Path

from calib import Design

# The truth behind the file, so that anything said about it can be checked.
TRUTH = Design(
    scores={"name": "logit_normal", "mean": -3.6, "sd": 1.8},
    curve={"name": "logistic", "slope": 0.65, "shift": -1.35},
    decimals=4,
)
REGIONS = ("north", "south", "west")


def text() -> str:
    sample = TRUTH.draw(1500)
    rows = enumerate(zip(sample.scores, sample.outcomes, strict=True))
    lines = [f"{i + 1:04d},{REGIONS[i % 3]},{score:.4f},{'yes' if event else 'no'}\n" for i, (score, event) in rows]
    return "".join(["id,region,score,churned\n", *lines])


if __name__ == "__main__":
    Path(__file__).with_name("scores.csv").write_bytes(text().encode())
