"""The engine's cgroups (v1): one in each hierarchy, below the caller's own so that the caller's limits still hold."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from state import LabError

MOUNTS = Path("/sys/fs/cgroup")
# Eight times the usual weight: a compiler beside a cluster should not decide a test's timing.
CPU_SHARES = 8192


def plan(name: str) -> list[Path]:
    groups = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, own = line.split(":", 2)
        mount = MOUNTS / (controllers.removeprefix("name=") or "unified")
        if mount.is_dir():
            groups.append(mount / own.lstrip("/") / name)
    return groups


def hierarchy(group: Path) -> str:
    return group.relative_to(MOUNTS).parts[0]


def create(groups: list[Path], owner: int) -> None:
    for group in groups:
        group.mkdir()
        for setting in group.iterdir():
            os.chown(setting, owner, owner)
            if setting.name in ("cpuset.cpus", "cpuset.mems"):  # empty at first, which admits no process
                setting.write_text((group.parent / setting.name).read_text())
            if setting.name == "cpu.shares":
                setting.write_text(str(CPU_SHARES))
        os.chown(group, owner, owner)


def join(groups: list[Path]) -> None:
    for group in groups:
        (group / "cgroup.procs").write_text("0")


def members(groups: list[Path]) -> set[int]:
    pids: set[int] = set()
    for group in groups:
        with suppress(FileNotFoundError):
            pids.update(map(int, (group / "cgroup.procs").read_text().split()))
    return pids - {0}  # a process outside our PID namespace is listed as 0


def destroy(groups: list[Path]) -> None:
    """Kill the members and remove the groups. Containers die with the first process of the engine's PID namespace."""
    for _ in range(600):
        for pid in members(groups):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        for group in groups:
            for folder, _, _ in os.walk(group, topdown=False):
                with suppress(OSError):  # busy until its last process has gone
                    os.rmdir(folder)
        if not any(group.exists() for group in groups):
            return
        time.sleep(0.05)
    raise LabError(f"processes in the cgroup {groups[0].name} outlived SIGKILL by 30 s: try `tests/lab/exec --stop`.")
