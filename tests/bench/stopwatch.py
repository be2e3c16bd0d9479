"""Running unkind and scripts under a stopwatch."""

import json
import os
import re
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path


def sh(script: str) -> float:
    """Runs a script that must succeed, and gives its seconds."""
    began = time.monotonic()
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{script}\n{done.stdout}{done.stderr}")
    return time.monotonic() - began


@dataclass
class Run:
    seconds: float = 0
    # The harness's own, without its steps, docker or kind.
    peak_mb: float = 0
    lines: list[tuple[float, str]] = field(default_factory=list)

    def times(self, text: str) -> list[float]:
        """When each line of progress with this text came."""
        return [at for at, line in self.lines if text in line]

    @property
    def steps(self) -> list[float]:
        """The seconds of each step that took under a minute, as the harness timed it."""
        return [float(found[1]) for _, line in self.lines if (found := re.search(r"done after ([\d.]+)s$", line))]

    def sample(self, pid: int) -> None:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        if "VmHWM" in status:  # gone once it has exited
            self.peak_mb = int(status["VmHWM"].split()[0]) * 1024 / 1e6


def unkind(suite: dict[str, object], *flags: str) -> Run:
    """Runs a suite that must pass, with `stable_for: 0s`."""
    Path("suite.yaml").write_text(json.dumps({"version": 1, "name": "bench", "healthy": {"stable_for": "0s"}, **suite}))
    run, began = Run(), time.monotonic()
    command = [os.environ["UNKIND_BIN"], "run", "suite.yaml", "--no-recovery", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        for line in process.stdout or []:
            run.lines.append((time.monotonic() - began, line))
            run.sample(process.pid)
    run.seconds = time.monotonic() - began
    if process.returncode:
        raise SystemExit("".join(line for _, line in run.lines))
    return run


def cpu_ticks() -> tuple[int, int]:
    """Since boot: those that a hypervisor gave to other machines, and all."""
    ticks = [int(count) for count in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[-1], sum(ticks)
