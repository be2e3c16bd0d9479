"""What a cluster costs: one for all attempts, beside one for each."""

import os
from collections.abc import Iterator
from itertools import pairwise

from stopwatch import sh, unkind
from table import at_most, row, spread

ATTEMPTS = 20
SAMPLES = 3
IMAGE = "nginx:1.16.0"
INSTALL = "helm install web ./web --wait"
UPGRADE = "helm upgrade web ./web --set-string podAnnotations.edition=2 --wait"
SUITE: dict[str, object] = {
    "images": [IMAGE],
    "steps": [{"name": "install", "run": INSTALL}, {"name": "upgrade", "run": UPGRADE}],
}


def on_new_cluster(script: str) -> float:
    name = f"bench-{os.getpid()}"
    return sh(f"""
        export KIND_CLUSTER_NAME={name}
        trap 'kind delete cluster' EXIT
        kind create cluster --image "$UNKIND_NODE_IMAGE"
        {script}""")


def measure() -> Iterator[str]:
    sh(f"helm create web; docker image inspect {IMAGE} || docker pull {IMAGE}")
    loop = [on_new_cluster(f"kind load docker-image {IMAGE}; {INSTALL}; {UPGRADE}") for _ in range(ATTEMPTS)]
    many = unkind(SUITE, "--repeat", str(ATTEMPTS))
    starts = many.times("step install\n")
    each = [later - earlier for earlier, later in pairwise(starts)]
    ours, theirs = f"{many.seconds:.0f} s; each {spread(each)}", f"{sum(loop):.0f} s; each {spread(loop)}"
    faster = sum(loop) / many.seconds
    yield row(f"{ATTEMPTS} attempts, beside a shell loop", ours, theirs, f"{faster:.1f}x faster", "5x", faster >= 5)

    cold = [unkind(SUITE).seconds for _ in range(SAMPLES)]
    yield at_most("One cold baseline run, beside a script", cold, loop, 1.1)

    dns = "kubectl rollout status --namespace kube-system deployment/coredns --timeout 5m"
    bare = [on_new_cluster(dns) for _ in range(SAMPLES)]
    pairs = zip(many.times("resetting the cluster"), many.times("reset and verified"), strict=True)
    yield at_most("Verified reset, beside create and delete", [end - start for start, end in pairs], bare, 1 / 20)

    first_steps = [unkind(SUITE, "--reuse").times("step install\n")[0] for _ in range(SAMPLES + 1)]
    yield at_most("Start to first step with `--reuse`, beside the same", first_steps[1:], bare, 1 / 12)
