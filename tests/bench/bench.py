#!/usr/bin/env python3
"""bench.py [PART...]: measures unkind beside its baselines, and prints the figures for docs/performance.md.

Run it through `make bench`, on an otherwise idle machine. Each part is a file here.
"""

import os
import sys
import tempfile
from pathlib import Path

import clusters
import cold
import explore
import jobs
import large
import platforms
import proxies
import pull_request
import races
import render
import scale
from stopwatch import cpu_ticks, sh

HERE = Path(__file__).resolve().parent
MODULES = (clusters, cold, explore, jobs, large, platforms, proxies, pull_request, races, render, scale)
PARTS = {part.__name__: part.measure for part in MODULES}


def main() -> None:
    wanted = sys.argv[1:] or list(PARTS)
    if unknown := set(wanted) - set(PARTS):
        sys.exit(f"no part is named {', '.join(unknown)}: choose from {', '.join(PARTS)}")
    print("| Measure | unkind | Beside | Result | Bar |\n| --- | --- | --- | --- | --- |", flush=True)
    before = cpu_ticks()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(XDG_STATE_HOME=f"{folder}/state", XDG_CACHE_HOME=f"{folder}/cache")
        os.environ.update(KUBECONFIG=f"{folder}/kubeconfig", BENCH=str(HERE))
        for part in wanted:
            try:
                for row in PARTS[part]():
                    print(row, flush=True)
            finally:
                # A cluster that was kept would take CPU from the next part.
                sh('"$UNKIND_BIN" gc --all')
    stolen, ticks = (now - then for now, then in zip(cpu_ticks(), before, strict=True))
    print(f"\n{os.cpu_count()} cores, of whose time {stolen / ticks:.0%} went to other virtual machines.")


if __name__ == "__main__":
    main()
