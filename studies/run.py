"""The Hydra entry: `python -m studies.run [study=NAME] [overrides]`."""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import Any, cast
from unittest import mock

import hydra
from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from calib.cli.status import exit_status
from calib.errors import InputError, unknown
from studies.choices import require_each_kept
from studies.config import CONFIGS, EXECUTION, Config

_statuses: list[int] = []  # Hydra drops what a job returns


@hydra.main(config_path=str(CONFIGS), config_name="config", version_base="1.3")
def _job(config: DictConfig) -> None:
    _statuses.append(1)  # until it ends; from here on, an exception is not about the command line
    _statuses[-1] = exit_status(lambda: _run(config))
    if _statuses[-1] == 130:  # Ctrl-C ends a multirun, not just its current job
        raise SystemExit(130)


def _run(config: DictConfig) -> int:
    from studies.job import run_job  # --help and --cfg need none of its imports

    try:
        resolved = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True))
    except OmegaConfBaseException as error:
        raise _complaint(error) from None
    context = HydraConfig.get()
    require_each_kept(context)
    output = Path(resolved["output"]).expanduser() if resolved["output"] else None
    if output and context.mode == RunMode.MULTIRUN:
        output /= str(context.job.num)
    if not output and any(re.match(r"hydra\.(run|sweep)\.dir=", word) for word in context.overrides.hydra):
        output = Path(context.runtime.output_dir)
    return run_job(resolved, context.runtime.choices["study"], _words(context), output)


def _words(context: HydraConf) -> list[str]:
    """The arguments that reproduce this job, without those that change no result."""
    words = ["--config-name", str(context.job.config_name)] * (context.job.config_name != "config")
    for source in context.runtime.config_sources:
        if source.provider == "command-line":
            words += ["--config-dir", os.path.relpath(source.path)]
    return words + [word for word in context.overrides.task if re.split(r"[=.]", word.lstrip("+~"))[0] not in EXECUTION]


def _launch() -> int:
    _statuses.clear()
    # Hydra would print its errors and exit with 1, which here means a failed gate. And on Python 3.14,
    # argparse rejects one of its help strings.
    with (
        mock.patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        mock.patch.object(argparse.ArgumentParser, "_check_help", create=True),
    ):
        try:
            _job()
        except MissingConfigException as error:
            group, _, option = str(error.missing_cfg_file).rpartition("/")
            options = error.options or sorted(path.stem for path in (CONFIGS / group).glob("*.yaml"))
            raise (unknown(group, option, options) if group and options else _complaint(error)) from None
        except OverrideParseException as error:
            hint = "a value with spaces or punctuation needs inner quotes, as in \"output='my folder'\""
            raise InputError(f"cannot read the override {error.override}; {hint}") from None
        except UnicodeDecodeError as error:
            start = error.object[:60].decode("ascii", "ignore").replace("\0", "").strip().partition("\n")[0]
            raise InputError(f"save the config file that starts with {start.strip()!r} as UTF-8") from None
        except (HydraException, OmegaConfBaseException, YAMLError) as error:
            raise _complaint(error) from None
        except (ValueError, TypeError) as error:
            if _statuses:
                raise
            raise InputError(f"a group takes a name, or a list of names such as [a,b] or []: {error}") from None
    return max(_statuses, default=0)


def _complaint(error: BaseException) -> InputError:
    text = " ".join(f"{error}. {error.__cause__}".split() if "merging" in str(error) else str(error).split())
    text = re.sub(r" (full_key:|See https|Config search path:).*", "", text)
    if "Could not override" in text:
        text += f". The settings are {', '.join(Config.__annotations__)}; --cfg job shows them all"
    return InputError(text)


def main() -> int:
    return exit_status(_launch)


if __name__ == "__main__":
    sys.exit(main())
