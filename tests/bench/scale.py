"""How time and memory grow when the job is ten times as large."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from stopwatch import Run, unkind
from table import at_most

SAMPLES = 3
# Flat, within what an allocator's own growth explains.
FLAT = 1.25
NOISE = b"2026-01-05T10:00:00.0000000Z W0105 reflector.go:561] watch of *v1.Pod ended with: too old resource version\n"
END = b'Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress\n'


def objects(count: int) -> Run:
    return unkind({"steps": [{"name": "create", "run": f'python3 "$BENCH/probe.py" objects {count}'}]}, "--reuse")


def attempts(count: int) -> Run:
    return unkind({"steps": [{"name": "create", "run": "kubectl create configmap one"}]}, "--reuse", "--repeat", str(count))


def explain(megabytes: int) -> Run:
    log = Path("job.log")
    with log.open("wb") as file:
        file.writelines(NOISE * (1_000_000 // len(NOISE)) for _ in range(megabytes))
        file.write(END)
    began = time.monotonic()
    with subprocess.Popen([os.environ["UNKIND_BIN"], "explain", log], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    log.unlink()
    if status:
        raise SystemExit("explain failed")
    return Run(seconds=time.monotonic() - began, peak_mb=usage.ru_maxrss * 1024 / 1e6)


def tenfold(what: str, job: Callable[[int], Run], size: int, samples: int, memory: float) -> Iterator[str]:
    small, large = ([job(size * times) for _ in range(samples)] for times in (1, 10))
    title = what.format(f"{size * 10:,}")
    yield at_most(f"{title}, beside {size}: time", [run.seconds for run in large], [run.seconds for run in small], 10)
    yield at_most("The same: peak memory", [run.peak_mb for run in large], [run.peak_mb for run in small], memory, "MB")


def measure() -> Iterator[str]:
    objects(1)  # makes the cluster
    yield from tenfold("Watching and resetting {} objects", objects, 300, SAMPLES, 10)
    yield from tenfold("{} attempts", attempts, 20, 1, FLAT)
    yield from tenfold("`explain` on {} MB", explain, 50, SAMPLES, 10)
