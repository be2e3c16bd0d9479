"""probe.py api | pull IMAGE | faults IMAGE | objects COUNT: runs as a step, and prints `[name, samples]` lines."""

import base64
import http.client
import json
import os
import re
import ssl
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

CONFIG_MAPS = "/api/v1/namespaces/default/configmaps"
SERVICES = "/api/v1/namespaces/default/services"
NODE = f"{os.environ['KIND_CLUSTER_NAME']}-control-plane"
# A namespace of its own, so that removing the image removes all its layers.
CTR = f"docker exec {NODE} ctr --namespace bench"
HOSTS = "--hosts-dir /etc/unkind/last"

Connection = http.client.HTTPConnection
samples: dict[str, list[float]] = defaultdict(list)


def out(script: str) -> str:
    return subprocess.check_output(["bash", "-eo", "pipefail", "-c", script], text=True).strip()


def timed(name: str, work: Callable[[], object], scale: float = 1) -> None:
    began = time.perf_counter()
    work()
    samples[name].append((time.perf_counter() - began) * scale)


def connect(kubeconfig: str) -> Connection:
    fields = dict(re.findall(r"(\S+): (\S+)", kubeconfig))
    context = ssl.create_default_context(cadata=base64.b64decode(fields["certificate-authority-data"]).decode())
    with tempfile.NamedTemporaryFile() as pair:
        pair.write(base64.b64decode(fields["client-certificate-data"]) + base64.b64decode(fields["client-key-data"]))
        pair.flush()
        context.load_cert_chain(pair.name)
    return http.client.HTTPSConnection(fields["server"].removeprefix("https://"), context=context)


def call(connection: Connection, path: str, body: object = None) -> bytes:
    method, content = ("POST", json.dumps(body)) if body else ("GET", None)
    connection.request(method, path, content, {"Content-Type": "application/json"})
    response = connection.getresponse()
    answer = response.read()
    if response.status >= 300:
        sys.exit(f"{path}: {answer!r}")
    return answer


def api(proxied: Connection) -> None:
    Path("direct").write_text(out("kind get kubeconfig"))
    with subprocess.Popen(["kubectl", "--kubeconfig=direct", "proxy", "--port=0"], stdout=subprocess.PIPE, text=True) as proxy:
        kubectl = Connection(next(iter(proxy.stdout or [])).split()[-1])
        routes = {"unkind": proxied, "direct": connect(Path("direct").read_text()), "kubectl": kubectl}
        for number in range(25):
            text = base64.b64encode(os.urandom(600_000)).decode()
            call(proxied, CONFIG_MAPS, {"metadata": {"name": f"large-{number}"}, "data": {"text": text}})
        for size, path, rounds in (("large", CONFIG_MAPS, 15), ("small", "/api/v1/namespaces/default", 1000)):
            for _ in range(rounds):
                for route, connection in routes.items():
                    timed(f"{size} {route}", partial(call, connection, path), 1000)
        proxy.terminate()


def pull(image: str) -> None:
    """Nodes cannot reach the harness's registry, so the direct pulls go to its twin, which serves the same files."""
    label = f"io.unkind.owner={os.environ['UNKIND_OWNER'].split('/')[0]}"
    registry = out(f"docker ps --quiet --filter label={label}")
    twin = out(f"docker run --detach --network kind --label {label} --volumes-from {registry} registry:2")
    address = out(f"docker inspect --format '{{{{.NetworkSettings.Networks.kind.IPAddress}}}}' {twin}")
    digest = out(f"{CTR} images pull {HOSTS} {image} >/dev/null; {CTR} images list | grep -om1 'sha256:[0-9a-f]*'")
    routes = {"unkind": f"{HOSTS} {image}", "direct": f"--plain-http {address}:5000/images@{digest}"}
    for _ in range(5):
        for route, arguments in routes.items():
            forget()
            timed(route, partial(out, f"{CTR} images pull {arguments} >/dev/null"))
    forget()


def forget() -> None:
    out(f"{CTR} images list --quiet | xargs -r {CTR} images remove --sync; sync")


def address(proxied: Connection, name: str) -> None:
    call(proxied, SERVICES, {"metadata": {"name": name}, "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}})
    for _ in range(3000):
        if b"ingress" in call(proxied, f"{SERVICES}/{name}"):
            return
        time.sleep(0.01)
    sys.exit(f"{name} got no address")


def faults(proxied: Connection, image: str) -> None:
    scenario = os.environ["UNKIND_SCENARIO"]
    for number in range(5):
        fetch = partial(out, f"{CTR} content fetch {HOSTS} {image} >/dev/null")
        for name, work in (
            ("address", partial(address, proxied, f"service-{number}")),
            ("request", partial(call, proxied, "/version")),
            ("delay", fetch),
            ("bandwidth", fetch),
        ):
            if scenario in (name, "baseline"):
                timed(f"{name} {scenario}", work)
                if name == "bandwidth":
                    timed(f"nothing {scenario}", fetch)
                forget()


def main() -> None:
    proxied = connect(Path(os.environ["KUBECONFIG"]).read_text())
    match sys.argv[1:]:
        case ["api"]:
            api(proxied)
        case ["pull", image]:
            pull(image)
        case ["faults", image]:
            faults(proxied, image)
        case ["objects", count]:
            for number in range(int(count)):
                call(proxied, CONFIG_MAPS, {"metadata": {"name": f"object-{number}"}, "data": {"text": "x" * 1000}})
    for entry in samples.items():
        print(json.dumps(entry))


if __name__ == "__main__":
    main()
