"""One joblib (loky) process that runs one job at a time, and is killed and replaced if it hangs."""

import contextlib
import os
import pickle
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor
from joblib.externals.loky.backend.reduction import dumps

from calib.errors import InputError

POLL_SECONDS = 0.2
_START_SECONDS = 120.0  # allowed for starting a process and importing a method's library
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR")}
# Otherwise glibc gives the heap back after each group of replicates, which quadruples a worker's page faults.
_KEEP_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(2**26), "MALLOC_MMAP_THRESHOLD_": str(2**25)}


class Job(Protocol):
    @property
    def foreign(self) -> object:
        """True if it runs code from outside calib."""

    def run(self, pulse: Callable[[], object]) -> Any: ...


class Lost(NamedTuple):
    """The answer for a job whose process died or hung."""

    cause: str
    hung: bool = False


def pack(job: Job) -> bytes:
    """Jobs travel as bytes, so that one which a process cannot load does not break that process."""
    try:
        return bytes(dumps(job))
    except Exception as error:
        raise InputError(
            f"cannot send the calibrator or design to a worker ({error}); define it in a module and give its name"
        ) from error


class Worker:
    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self._pool: Any = None
        self._heart = Path()

    def submit(self, packed: bytes) -> None:
        if self._pool is None:
            handle, name = tempfile.mkstemp(prefix="calib-pulse-")
            os.close(handle)
            self._heart = Path(name)
            arguments = (os.getpid(), self._heart)
            self._pool = ProcessPoolExecutor(1, initializer=_prepare, initargs=arguments, env=_ONE_THREAD | _KEEP_HEAP)
        os.utime(self._heart, (time.time() + _START_SECONDS,) * 2)
        try:
            self.future: Future[Any] = self._pool.submit(_execute, packed, self._heart)
            self._processes = list(self._pool._processes.values())  # for the exit status, should it die
        except BrokenProcessPool:  # it died while idle
            self.close()
            self.submit(packed)

    def answer(self) -> Any | Lost | None:
        """The job's result, Lost, or None while it is still making progress."""
        if self.future.done():
            try:
                return self.future.result()
            except BrokenProcessPool:
                self.close()
                code = self._processes[0].exitcode if self._processes else None
                how = f"signal {signal.Signals(-code).name}" if code and code < 0 else f"exit status {code}"
                return Lost(f"its process died ({how})")
        if time.time() - self._heart.stat().st_mtime > self.timeout:
            self.close()
            return Lost(f"it hung: no progress for {self.timeout:g} s", hung=True)
        return None

    def run(self, packed: bytes) -> Any | Lost:
        """Submit a job and wait for its answer."""
        self.submit(packed)
        while (answer := self.answer()) is None:
            wait([self.future], POLL_SECONDS)
        return answer

    def close(self) -> None:
        if self._pool is not None:
            pool, self._pool = self._pool, None
            pool.shutdown(kill_workers=True)
            self._heart.unlink(missing_ok=True)


def _prepare(parent: int, heart: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    warnings.simplefilter("ignore")
    silence = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):  # what a method prints must not end up in a table or in JSON
        os.dup2(silence, stream)
    threading.Thread(target=_die_with, args=(parent, heart), daemon=True).start()


def _die_with(parent: int, heart: Path) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    heart.unlink(missing_ok=True)
    os._exit(1)


def _execute(packed: bytes, heart: Path) -> Any:
    try:
        job = pickle.loads(packed)
    except Exception as error:
        raise InputError(f"a worker cannot load the calibrator or design: {error}") from None

    def pulse() -> None:
        with contextlib.suppress(FileNotFoundError):
            os.utime(heart)

    pulse()
    return job.run(pulse)
