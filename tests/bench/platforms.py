"""The platform check: many images that it has seen before, and one large layer beside `docker pull`."""

import hashlib
import http.client
import json
import os
import random
import re
import subprocess
import tarfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stopwatch import sh
from table import at_most, row, spread

IMAGES, MOST_SECONDS, MOST_MB, ROUNDS = 20, 5, 100, 3
OCI = "application/vnd.oci.image"
OWN = {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine]


def debian(arch: str) -> Path:
    return Path(os.environ["UNKIND_DEBIAN"], arch)


@contextmanager
def registry() -> Iterator[str]:
    storage = {"filesystem": {"rootdirectory": str(Path("registry").resolve())}}
    Path("registry.yaml").write_text(json.dumps({"version": "0.1", "http": {"addr": "127.0.0.1:0"}, "storage": storage}))
    command = [str(debian(OWN) / "usr/bin/docker-registry"), "serve", "registry.yaml"]
    with open("registry.log", "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            for _ in range(100):
                if found := re.search(r"listening on ([\d.:]+)", Path("registry.log").read_text()):
                    yield found[1]
                    return
                time.sleep(0.1)
            raise SystemExit("the registry did not start")
        finally:
            server.kill()


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return f"sha256:{hashlib.file_digest(content, 'sha256').hexdigest()}"


def put(address: str, target: str, file: Path, media_type: str) -> dict[str, object]:
    connection = http.client.HTTPConnection(address, blocksize=1 << 20)
    with file.open("rb") as content:
        connection.request("PUT", target, content, {"Content-Type": media_type, "Content-Length": str(file.stat().st_size)})
    if (answer := connection.getresponse()).status != 201:
        raise SystemExit(f"the registry refused {target}: {answer.read()!r}")
    return {"mediaType": media_type, "digest": digest(file), "size": file.stat().st_size}


def put_blob(address: str, file: Path, media_type: str) -> dict[str, object]:
    connection = http.client.HTTPConnection(address)
    connection.request("POST", "/v2/app/blobs/uploads/")
    upload = connection.getresponse().headers["Location"].removeprefix(f"http://{address}")
    return put(address, f"{upload}&digest={digest(file)}", file, media_type)


def document(content: dict[str, object]) -> Path:
    Path("document.json").write_text(json.dumps(content))
    return Path("document.json")


def put_layer(address: str, files: list[tuple[Path, str]]) -> tuple[dict[str, object], str]:
    """With the digest of its tar file."""
    with tarfile.open("layer.tar", "w") as tar:
        for path, name in files:
            tar.add(path, name)
    unpacked = digest(Path("layer.tar"))
    sh("gzip --force --fast layer.tar")
    return put_blob(address, Path("layer.tar.gz"), f"{OCI}.layer.v1.tar+gzip"), unpacked


def put_entry(address: str, arch: str, layers: list[tuple[dict[str, object], str]]) -> dict[str, object]:
    platform = {"os": "linux", "architecture": arch}
    rootfs = {"type": "layers", "diff_ids": [unpacked for _, unpacked in layers]}
    config = put_blob(address, document({**platform, "config": {"Cmd": ["app"]}, "rootfs": rootfs}), f"{OCI}.config.v1+json")
    media_type = f"{OCI}.manifest.v1+json"
    manifest = document({"schemaVersion": 2, "mediaType": media_type, "config": config, "layers": [blob for blob, _ in layers]})
    return {**put(address, f"/v2/app/manifests/{digest(manifest)}", manifest, media_type), "platform": platform}


def put_index(address: str, tag: str, entries: list[dict[str, object]]) -> str:
    media_type = f"{OCI}.index.v1+json"
    put(address, f"/v2/app/manifests/{tag}", document({"schemaVersion": 2, "mediaType": media_type, "manifests": entries}), media_type)
    return f"{address}/app:{tag}"


def check(images: list[str], *flags: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of checking a chart of these images, which must pass."""
    sh("mkdir -p images/templates")
    Path("images/Chart.yaml").write_text("{apiVersion: v2, name: images, version: 1.0.0}")
    containers = [{"name": f"app{number}", "image": image} for number, image in enumerate(images)]
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "images"}, "spec": {"containers": containers}}
    Path("images/templates/pod.yaml").write_text(json.dumps(pod, indent=1))
    began, peak = time.monotonic(), 0
    command = [os.environ["UNKIND_BIN"], "explore", "./images", "--probe", "platform*", *flags]
    with open("check.log", "w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        while process.poll() is None:
            # The harness's own, without Helm's.
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = int(found[1]) if found else peak
            time.sleep(0.01)
    if process.returncode:
        raise SystemExit(Path("check.log").read_text())
    return time.monotonic() - began, peak * 1024 / 1e6


def many_images(address: str) -> str:
    bases = {arch: put_layer(address, [(debian(arch) / "usr/lib", "lib")]) for arch in ("amd64", "arm64")}
    images = []
    for number in range(IMAGES):
        entries = []
        for arch, base in bases.items():
            program = debian(arch) / "usr/bin/busybox"
            own = put_layer(address, [(program, "bin/app"), (debian(arch) / "usr/share", f"srv/{number}")])
            entries.append(put_entry(address, arch, [base, own]))
        images.append(put_index(address, str(number), entries))
    both = ["--platform", "linux/amd64", "--platform", "linux/arm64"]
    _, *cached = (check(images, *both)[0] for _ in range(1 + ROUNDS))
    holds = max(cached) < MOST_SECONDS
    return row(f"Two platforms of {IMAGES} cached images", spread(cached), "", "", f"{MOST_SECONDS} s", holds)


def large_layer(address: str) -> Iterator[str]:
    """A gigabyte as the registry holds it, of programs and noise, with the entry point last."""
    program, noise = debian(OWN) / "usr/bin/busybox", random.Random(0)
    Path("filler").mkdir()
    for number in range(250):
        Path(f"filler/{number}").write_bytes(program.read_bytes() + noise.randbytes(3_000_000))
    layer = put_layer(address, [(Path("filler"), "filler"), (program, "bin/app")])
    image = put_index(address, "large", [put_entry(address, OWN, [layer])])
    sh("rm -r filler layer.tar.gz")
    checks, pulls = [], []
    for _ in range(ROUNDS):
        sh('rm -rf "$XDG_CACHE_HOME/unkind"')
        checks.append(check([image], "--platform", OWN))
        pulls.append(sh(f"docker pull {image}"))
        sh(f"docker rmi {image}")
    yield at_most("Checking a 1 GB layer, beside `docker pull`", [seconds for seconds, _ in checks], pulls, 1)
    peaks = [peak for _, peak in checks]
    yield row("The same: peak memory", spread(peaks, "MB"), "", "", f"{MOST_MB} MB", max(peaks) < MOST_MB)


def measure() -> Iterator[str]:
    with registry() as address:
        yield many_images(address)
        yield from large_layer(address)
