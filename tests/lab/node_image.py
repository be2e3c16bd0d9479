"""The node image: Debian, the files under node/, and the images of the cluster's own pods, already unpacked."""

import subprocess
from collections.abc import Iterator
from pathlib import PurePosixPath

from engine import Engine
from image import LIBRARIES, PATH, Files, Image
from parts import VERSIONS, Parts
from state import RECIPE, announce, fingerprint, locked

VERSION = f"v{VERSIONS['KUBERNETES']}"
ADD_ONS = "lab.test/add-ons:1"


def add_iptables(image: Image) -> None:
    image.program("usr/sbin/xtables-nft-multi")
    for extension in (image.parts.stock / LIBRARIES / "xtables").iterdir():
        image.program(f"{LIBRARIES}/xtables/{extension.name}")
    for family in ("iptables", "ip6tables"):
        for name in (family, f"{family}-save", f"{family}-restore"):
            image.link(f"usr/sbin/{name}", "xtables-nft-multi")
    image.copy("etc/protocols", image.parts.stock / "etc/protocols")


def component(parts: Parts, name: str) -> Image:
    image = Image(parts)
    if name == "pause":
        image.config["Entrypoint"] = ["/pause", "-P"]
        image.program("pause", parts.stock / "usr/bin/catatonit")
    elif name == "etcd":
        image.busybox()
        image.program("usr/bin/etcd")
        image.own("usr/local/bin/etcd", "etcd")
    elif name == "coredns":
        image.config["Entrypoint"] = ["/usr/local/bin/coredns"]
        image.busybox()
        image.program("usr/bin/coredns", parts.kubernetes / "coredns")
        image.own("usr/local/bin/coredns", "coredns")
    else:
        image.program(f"usr/local/bin/{name}", parts.kubernetes / name)
    if name == "kube-proxy":
        add_iptables(image)
        image.program("usr/sbin/nft")
    return image


def add_ons(parts: Parts) -> Image:
    image = Image(parts)
    image.busybox()
    image.program("usr/bin/curl")
    image.program("usr/bin/jq")
    add_iptables(image)
    image.program("usr/sbin/nft")
    for script in ("kube-api", "network-policy", "pod-network", "provisioner"):
        image.own(f"usr/local/bin/{script}", script)
    image.own("usr/local/lib/network-policy.jq", "network-policy.jq")
    return image


def preloaded(parts: Parts) -> Iterator[tuple[str, str, Image]]:
    """Each has the tag that kubeadm asks for, so that kind configs need no patch."""
    listing = [str(parts.kubernetes / "kubeadm"), "config", "images", "list", "--kubernetes-version", VERSION]
    for tag in subprocess.check_output(listing, text=True).split():
        name = PurePosixPath(tag).name.partition(":")[0]
        yield name, tag, component(parts, name)
    yield "add-ons", ADD_ONS, add_ons(parts)


def additions(parts: Parts) -> Files:
    files = Files()
    tags = {}
    for name, tag, image in preloaded(parts):
        tags[name] = tag
        files.write(f"mnt/{name}.tar", image.archive(tag)[1])
    for path in (RECIPE / "node").rglob("*"):
        if path.is_file():
            files.write(
                str(path.relative_to(RECIPE / "node")), path.read_bytes().replace(b"@PAUSE@", tags["pause"].encode())
            )
    for name in ("kubeadm", "kubectl", "kubelet"):
        files.copy(f"usr/bin/{name}", parts.kubernetes / name)
    for name in ("usr/bin/containerd", "usr/bin/containerd-shim-runc-v2", "usr/bin/ctr", "usr/sbin/runc"):
        files.copy(name, parts.runtime / name)
    files.write("kind/version", VERSION.encode())
    return files


def provide(engine: Engine, parts: Parts) -> str:
    """The image's tag, which names its recipe: clones with different recipes each keep their own."""
    recipe = fingerprint([*parts.names, parts.runtime.name], "node_image.py", "image.py", "node", "programs")
    tag, name = f"unkind-lab/node:{VERSION}-{recipe}", f"node-{recipe}"
    base = f"unkind-lab/base:{parts.node_system.name}"
    with locked(parts.state, name):
        present = engine.images()
        if tag in present:
            return tag
        announce(name)
        if base not in present:
            with subprocess.Popen(
                ["tar", "-C", parts.node_system, "--exclude=./dev/*", "-c", "."], stdout=subprocess.PIPE
            ) as tar:
                subprocess.run(
                    [*engine.client, "import", "-", base], stdin=tar.stdout, stdout=subprocess.DEVNULL, check=True
                )
        # /mnt is a volume because containerd's overlays cannot sit on Docker's.
        options = ["--interactive", "--privileged", "--network=none", "--mount=type=volume,dst=/mnt", f"--env={PATH}"]
        options += ["--env=container=docker", "--stop-signal=SIGRTMIN+3"]  # for systemd; the image inherits them
        builder = engine.docker("create", *options, base, "sh", "-c", "tar -x -C / && /kind/finish-image").strip()
        try:
            starting = [*engine.client, "start", "--interactive", builder]
            subprocess.run(starting, input=additions(parts).packed(), stdout=subprocess.DEVNULL, check=True)
            engine.docker("commit", '--change=ENTRYPOINT ["/usr/local/bin/entrypoint"]', builder, tag)
        finally:
            engine.docker("rm", "--force", "--volumes", builder)
    return tag
