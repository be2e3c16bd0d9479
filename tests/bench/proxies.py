"""What the proxies cost with no fault, and how true their faults are. probe.py does the timing, as a step."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from stopwatch import Run, sh, unkind
from table import at_most, row, spread

LARGE, SMALL = "example.test/bench:large", "example.test/bench:small"
SMALL_BYTES = 20_000_000


def probe(what: str, images: list[str], scenarios: dict[str, dict[str, object]]) -> tuple[Run, dict[str, list[float]]]:
    suite: dict[str, object] = {
        "images": images,
        "steps": [{"name": "probe", "run": f'python3 "$BENCH/probe.py" {what} >>samples'}],
        "scenarios": [{"name": name, "faults": [fault]} for name, fault in scenarios.items()],
    }
    Path("samples").write_text("")
    run = unkind(suite, "--reuse")
    return run, dict(json.loads(line) for line in Path("samples").read_text().splitlines())


def build(image: str, size: int) -> None:
    sh(f"head -c {size} /dev/urandom >data; tar -c data | docker import - {image}; rm data")


def measure() -> Iterator[str]:
    _, samples = probe("api", [], {})
    for size, what in (("small", "a small GET"), ("large", "a 20 MB list")):
        ours = samples[f"{size} unkind"]
        yield at_most(f"API proxy, {what}, beside direct", ours, samples[f"{size} direct"], 1.3, "ms")
        yield at_most("The same, beside `kubectl proxy`", ours, samples[f"{size} kubectl"], 1, "ms")

    try:
        build(LARGE, 1_000_000_000)
        build(SMALL, SMALL_BYTES)
        run, samples = probe(f"pull {LARGE}", [LARGE], {})
        yield at_most("Pull proxy, a 1 GB image, beside direct", samples["unkind"], samples["direct"], 1.15)
        yield row("The harness's peak memory in that run", f"{run.peak_mb:.0f} MB", "", "", "100 MB", run.peak_mb < 100)

        faults: dict[str, dict[str, object]] = {
            "address": {"type": "slow-load-balancer", "delay": "3s"},
            "request": {"type": "busy-api-server", "mode": "slow", "latency": "1s"},
            "delay": {"type": "slow-image-pull", "delay": "3s"},
            "bandwidth": {"type": "slow-image-pull", "bandwidth": "4MB/s"},
        }
        _, samples = probe(f"faults {SMALL}", [SMALL], faults)
    finally:
        sh(f"docker rmi {LARGE} {SMALL} || true")
    # An address is due its delay after the Service. The others add to what the call takes anyway.
    for name, what, asked, anyway in (
        ("address", "Load balancer delay", 3, [0.0]),
        ("request", "API latency", 1, samples["request baseline"]),
        ("delay", "Pull delay", 3, samples["delay baseline"]),
        ("bandwidth", "20 MB at 4 MB/s", SMALL_BYTES / 4e6, samples["nothing bandwidth"]),
    ):
        got = [sample - median(anyway) for sample in samples[f"{name} {name}"]]
        off = median(got) - asked
        yield row(what, spread(got), f"{asked:g} s asked", f"{off * 1000:+.0f} ms", "5% or 250 ms", abs(off) <= max(asked * 0.05, 0.25))
