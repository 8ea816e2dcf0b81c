"""The output folder: one writer at a time, and a set of artifacts that is replaced whole."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from calib.errors import InputError

MANIFEST = "manifest.json"
_STAGING, _READY = ".staging", ".ready"


@contextlib.contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Hold the folder for one run. The system releases the lock however the process ends."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"another run is writing to {folder}; wait for it, or choose another output=") from None
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None
    try:
        with settled(folder):
            shutil.rmtree(folder / _STAGING, ignore_errors=True)
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to write in. One rename commits its contents, which then replace the old ones."""
    staging = folder / _STAGING
    staging.mkdir()
    try:
        yield staging
        for path in staging.iterdir():
            if path.is_file():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
        staging.rename(folder / _READY)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    with settled(folder):
        pass


@contextlib.contextmanager
def settled(folder: Path) -> Iterator[None]:
    """Finish any committed replacement, even a killed run's, and keep the next one waiting meanwhile."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / ".publish.lock"))
        except OSError as error:  # nobody can be writing to a folder that is read-only
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
        else:
            _move_in(folder)
        yield


def _move_in(folder: Path) -> None:
    """The manifest goes first and comes back last, so a folder that has one holds the files of one run."""
    ready = folder / _READY
    if (ready / MANIFEST).exists():
        (folder / MANIFEST).unlink(missing_ok=True)
        exported = ready / ".exported"
        old = _listed(folder / ".exported")
        for path in sorted(ready.rglob("*"), key=lambda path: (path.name == MANIFEST, path == exported)):
            if path == exported:  # files of the last run that this one does not have; a user's own files stay
                for name in old - _listed(exported):
                    (folder / name).unlink(missing_ok=True)
            if path.is_file():
                target = folder / path.relative_to(ready)
                target.parent.mkdir(exist_ok=True)
                path.replace(target)
    shutil.rmtree(ready, ignore_errors=True)


def list_exports(staging: Path) -> None:
    """Note the exported tables and figures, so that the next run can clear them away."""
    names = sorted(path.relative_to(staging).as_posix() for path in staging.glob("*/*"))
    (staging / ".exported").write_text("\n".join(names), encoding="utf-8")


def _listed(path: Path) -> set[str]:
    names = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {name for name in names if Path(name).parent.as_posix() in ("tables", "figures")}
