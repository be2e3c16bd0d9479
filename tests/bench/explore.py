"""`explore` beside the build of an earlier commit, in turn on the same charts.

That build is $UNKIND_EARLIER_BIN, which `make bench` makes from the commit $EARLIER.
"""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stopwatch import sh
from table import at_most, row

CHARTS = Path(__file__).resolve().parents[2] / "suites/charts"
TWINS = ["old-password"]


@dataclass
class Exploration:
    seconds: float
    settled: int


def explore(binary: str, chart: str, *flags: str) -> Exploration:
    began = time.monotonic()
    command = [os.environ[binary], "explore", chart, "--format", "json", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.monotonic() - began
    result = json.loads(done.stdout or "{}")
    if (result.get("baseline") or {}).get("verdict") != "passed":
        raise SystemExit(f"{command}\n{done.stdout}{done.stderr}")
    return Exploration(seconds, sum(probe["status"] in ("finding", "warning", "limit", "survives") for probe in result["probes"]))


def each_minute(explorations: list[Exploration]) -> float:
    return 60 * sum(one.settled for one in explorations) / sum(one.seconds for one in explorations)


def measure() -> Iterator[str]:
    sh("helm create shop")
    charts = ["shop", *(str(CHARTS / twin / "fixed") for twin in TWINS)]
    pairs = [(explore("UNKIND_BIN", chart), explore("UNKIND_EARLIER_BIN", chart)) for chart in charts]
    ours, earlier = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    yield at_most("`explore` on a new chart, beside the earlier build", [ours[0].seconds], [earlier[0].seconds], 0.5)
    now, then = each_minute(ours), each_minute(earlier)
    measured = f"Probes settled in a minute, on {len(charts)} charts"
    yield row(measured, f"{now:.1f}", f"{then:.1f}", f"{now / then:.2f}x", "at least 3x", now >= 3 * then)
    shards = [explore("UNKIND_BIN", "shop", "--shard", shard).seconds for shard in ("1/2", "2/2")]
    yield at_most("The longer of two shards, beside the whole", [max(shards)], [ours[0].seconds], 0.7)
