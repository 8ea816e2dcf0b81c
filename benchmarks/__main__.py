"""Time everything beside its fastest installed peer: `python -m benchmarks [--quick] [--csv FILE] [PART ...]`."""

import argparse
import importlib
import multiprocessing
import os
import platform
from concurrent.futures import ProcessPoolExecutor

import pandas as pd

PARTS = ("calibrators", "estimators", "measures", "commands", "studies", "blocks")


def ratios(table: pd.DataFrame) -> pd.DataFrame:
    """The peer's time over ours, by subject and size: the least over the kinds of scores."""
    return table.pivot_table("ratio", "subject", "rows", aggfunc="min", sort=False).rename(columns="{:,.0f}".format)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--quick", action="store_true", help="small sizes only")
    parser.add_argument("--csv", metavar="FILE", help="also write every timing here")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}; choose from {', '.join(PARTS)}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    tables = []
    for part in options.parts or PARTS:
        # A process for each part: a command's peak memory starts from that of the process that forks it.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            table = pd.DataFrame(
                pool.submit(importlib.import_module(f"benchmarks.{part}").rows, options.quick).result()
            )
        table["ratio"] = table["ratio"].astype(float)
        tables.append(table.assign(part=part))
        print(f"\n## {part}\n\n{table.astype(object).fillna('').to_markdown(index=False, floatfmt='.3g')}")
        if part in ("calibrators", "estimators"):
            print(f"\n{ratios(table).to_markdown(floatfmt='.1f')}")
    everything = pd.concat(tables)
    print(f"\n## The worst ratios\n\n{everything.nsmallest(10, 'ratio').to_markdown(index=False, floatfmt='.3g')}")
    if options.csv:
        everything.to_csv(options.csv, index=False)


if __name__ == "__main__":
    main()
