"""Finished blocks on disk. A cache: anything missing, damaged or of another format is recomputed."""

import contextlib
import hashlib
import json
import zlib
from pathlib import Path

import numpy as np

from calib.atomic import replacing
from calib.simulation.sources import environment
from calib.simulation.task import Failure, Rows

FORMAT = 1
_MOST_METHODS = 64  # per file, so that old versions of a calibrator do not pile up


class Checkpoints:
    """One file per design, size and block, holding each method's rows under its fingerprint."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._environment = hashlib.sha256(environment().encode()).hexdigest()
        self._used: set[str] = set()
        folder.mkdir(parents=True, exist_ok=True)

    def name(self, *identity: object) -> str:
        name = hashlib.sha256(repr((FORMAT, self._environment, identity)).encode()).hexdigest()[:32]
        self._used.add(name)
        return name

    def read(self, name: str) -> dict[str, Rows]:
        try:
            # zlib's checksum shows damage, and the name inside shows a file in the wrong place.
            header, _, body = zlib.decompress((self.folder / name).read_bytes()).partition(b"\n")
            own_name, entries = json.loads(header)
            found, offset = {}, 0
            for digest, shape, failures in entries if own_name == name else []:
                values = np.frombuffer(body, np.float64, shape[0] * shape[1], offset).reshape(shape[::-1]).T
                found[digest] = Rows(values, {replicate: Failure(*why) for replicate, why in failures})
                offset += values.nbytes
        except (OSError, zlib.error, ValueError):
            return {}
        return found

    def write(self, name: str, methods: dict[str, Rows]) -> None:
        """Add these methods to the file, ahead of those that it holds."""
        older = [item for item in self.read(name).items() if item[0] not in methods]
        kept = [*methods.items(), *older[: max(0, _MOST_METHODS - len(methods))]]
        entries = [(digest, rows.values.shape, list(rows.failures.items())) for digest, rows in kept]
        body = b"".join(rows.values.T.tobytes() for _, rows in kept)
        with replacing(self.folder / name) as scratch:
            scratch.write_bytes(zlib.compress(json.dumps([name, entries]).encode() + b"\n" + body, 1))

    def prune(self, spare_bytes: int = 0) -> None:
        """Delete the files that this run did not use, but for the newest `spare_bytes` of them."""
        others = []
        for path in self.folder.iterdir():
            if path.name not in self._used:
                with contextlib.suppress(FileNotFoundError):  # another run may share the folder
                    others.append((path.stat(), path))
        for status, path in sorted(others, key=lambda other: -other[0].st_mtime):
            spare_bytes -= status.st_size + 4096
            if spare_bytes < 0:
                path.unlink(missing_ok=True)
