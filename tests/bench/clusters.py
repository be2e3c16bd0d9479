"""What a cluster costs: one for all attempts, beside one for each."""

import os
from collections.abc import Iterator

from stopwatch import Run, sh, unkind
from table import at_most, row, spread

ATTEMPTS = 20
# Each turn of the shell loop does the same, so this many stand for all.
TURNS = 6
# How much longer `auto` may take than one job, since two runs of the same differ too.
NOISE = 1.05
IMAGE = "nginx:1.16.0"
INSTALL = "helm install web ./web --wait"
UPGRADE = "helm upgrade web ./web --set-string podAnnotations.edition=2 --wait"
SCRIPT = f"kind load docker-image {IMAGE}; {INSTALL}; {UPGRADE}"
SUITE: dict[str, object] = {
    "images": [IMAGE],
    "steps": [{"name": "install", "run": INSTALL}, {"name": "upgrade", "run": UPGRADE}],
}


def make_chart() -> None:
    sh(f"[ -d web ] || helm create web; docker image inspect {IMAGE} || docker pull {IMAGE}")


def on_new_cluster(script: str) -> float:
    name = f"bench-{os.getpid()}"
    return sh(f"""
        export KIND_CLUSTER_NAME={name}
        trap 'kind delete cluster' EXIT
        kind create cluster --image "$UNKIND_NODE_IMAGE"
        {script}""")


def profile(run: Run) -> Iterator[str]:
    """Where the time of a run went. All but the steps is the harness's."""
    creating = run.times("step install\n")[0]
    parts = {
        "creating the cluster": creating,
        "Helm's own commands": sum(run.steps),
        "resets": sum(resets(run)),
    }
    parts["watches catching up, health checks, reports and removal"] = run.seconds - sum(parts.values())
    for what, seconds in parts.items():
        yield f"| Of that, {what} | {seconds:.1f} s | | {seconds / run.seconds:.0%} | |"


def resets(run: Run) -> list[float]:
    pairs = zip(run.times("resetting the cluster"), run.times("reset and verified"), strict=True)
    return [end - start for start, end in pairs]


def few_attempts() -> str:
    """Too few for a second cluster to pay, so `auto` should do as one job does. The two take turns."""
    turns = [[unkind(SUITE, "--repeat", "4", "--jobs", jobs).seconds for jobs in ("auto", "1")] for _ in range(3)]
    auto, one = zip(*turns, strict=True)
    return at_most("Four attempts with `--jobs auto`, beside one job", auto, one, NOISE)


def measure() -> Iterator[str]:
    make_chart()
    dns = "kubectl rollout status --namespace kube-system deployment/coredns --timeout 5m"
    first_half = [on_new_cluster(SCRIPT) for _ in range(TURNS // 2)]
    runs = {jobs: unkind(SUITE, "--repeat", str(ATTEMPTS), "--jobs", jobs) for jobs in ("1", "auto")}
    # Before and after, so that a machine whose speed drifts treats both sides alike.
    loop = first_half + [on_new_cluster(SCRIPT) for _ in range(TURNS // 2)]
    bare = [on_new_cluster(dns) for _ in range(2)]

    whole_loop = sum(loop) / TURNS * ATTEMPTS
    for jobs, run in runs.items():
        measured, faster = f"{ATTEMPTS} attempts with `--jobs {jobs}`, beside a shell loop", whole_loop / run.seconds
        theirs = f"{whole_loop:.0f} s; each {spread(loop)}"
        yield row(measured, spread([run.seconds]), theirs, f"{faster:.1f}x faster", "5x", faster >= 5)
    yield from profile(runs["1"])
    yield few_attempts()
    yield at_most("Verified reset, beside create and delete", resets(runs["1"]), bare, 1 / 20)

    first_steps = [unkind(SUITE, "--reuse").times("step install\n")[0] for _ in range(4)]
    yield at_most("Start to first step with `--reuse`, beside the same", first_steps[1:], bare, 1 / 12)
