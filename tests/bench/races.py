"""How true the delays of the races' faults are. race_probe.py does the timing, as a step."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from stopwatch import unkind
from table import row, spread

ASKED = 5
FAULTS: dict[str, tuple[str, dict[str, str]]] = {
    "busy-api-server": ("latency", {"mode": "stale"}),
    "late-crd": ("delay", {}),
    "late-endpoints": ("delay", {}),
    "slow-termination": ("delay", {"resources": "configmaps"}),
    "slow-controllers": ("for", {}),
    "dns-outage": ("for", {}),
    "kill-pod": ("after", {"workloads": "probe"}),
}


def measure() -> Iterator[str]:
    scenarios = [
        {"name": name, "repeat": 3, "faults": [{"type": name, key: f"{ASKED}s", **others}]}
        for name, (key, others) in FAULTS.items()
    ]
    Path("samples").write_text("")
    steps = [{"name": "probe", "run": 'python3 "$BENCH/race_probe.py" >>samples'}]
    unkind({"images": ["python:3.13-slim"], "steps": steps, "scenarios": scenarios}, "--reuse")
    samples = [line.split() for line in Path("samples").read_text().splitlines()]
    for name, (key, _) in FAULTS.items():
        got = [float(seconds) for fault, seconds in samples if fault == name]
        off = median(got) - ASKED
        yield row(f"`{name}`, `{key}`", spread(got), f"{ASKED} s asked", f"{off * 1000:+.0f} ms", "5% or 250 ms", abs(off) <= 0.25)
