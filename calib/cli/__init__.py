"""The `calib` command. Each subcommand is a module with `configure(parser)` and `run(arguments) -> status`."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from calib.cli.status import exit_status

COMMANDS = {
    "check": "does a calibrator work, and did this commit make it worse?",
    "diagnose": "are these scores calibrated?",
    "advise": "which calibrator to use, how wrong it will still be, and how many rows are needed",
    "fit": "fit a calibrator and save its map as JSON",
    "apply": "add calibrated probabilities to a file",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="calib", description="Probability calibration against known truth.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:  # only the command that runs is imported
            module = importlib.import_module(f"calib.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    arguments = parser.parse_args(words)
    return exit_status(lambda: arguments.run(arguments))
