"""What the lab downloads: Kubernetes from conda-forge and file trees from Debian."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from state import RECIPE, LabError, built, fingerprint

VERSIONS = dict(line.split("=") for line in (RECIPE / "versions").read_text().split())
CONDA_PACKAGES = [
    f"kubernetes-kind={VERSIONS['KIND']}",
    f"kubernetes-helm={VERSIONS['HELM']}",
    *(f"kubernetes-{side}={VERSIONS['KUBERNETES']}" for side in ("client", "node", "server")),
    "coredns=1.8.4",
]
NODE_SYSTEM = [
    "--variant=essential",
    "--include=ca-certificates,conntrack,containerd,containernetworking-plugins,curl,dbus,ethtool,iproute2",
    "--include=iptables,jq,kmod,mount,netbase,nftables,procps,runc,systemd,systemd-sysv",
    "--dpkgopt=force-unsafe-io",
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
]
# Unpacked, never installed, and apart from the node, which like kindest/node has no busybox or Python.
IMAGE_STOCK = [
    "--variant=extract",
    "--include=base-files,bash,busybox-static,catatonit,curl,dash,docker-registry,etcd-server,gettext-base",
    "--include=iptables,jq,netbase,nftables,nginx,openssl,python3.13",
]
# Debian 13 has containerd 1.7. The next release has 2, whose programs run on 13's libraries.
CONTAINERD_2 = ["--variant=extract", "--include=containerd,runc", '--aptopt=Acquire::Check-Valid-Until "false"']


def choice(variable: str, default: str, other: str) -> str:
    chosen = os.environ.get(variable) or default
    if chosen not in (default, other):
        raise LabError(f"{variable} is '{chosen}': set it to {default} or {other}.")
    return chosen


def install(*command: str) -> None:
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)


def from_conda_forge(folder: Path, packages: list[str]) -> None:
    if not shutil.which("micromamba"):
        raise LabError(
            "micromamba is missing, and Kubernetes comes from conda-forge: put it on PATH "
            "(see mamba.readthedocs.io, or `conda install micromamba`) and try again."
        )
    folder.rmdir()
    install("micromamba", "create", "-qy", "-p", str(folder), "--override-channels", "-c", "conda-forge", *packages)


class Parts:
    def __init__(self, state: Path) -> None:
        self.state = state
        conda = fingerprint(CONDA_PACKAGES)
        self.kubernetes = self._conda("kubernetes", CONDA_PACKAGES)
        self.clients = [built(state, f"clients-{conda}", self._link_clients)]
        if choice("UNKIND_HELM", "4", "3") == "3":
            self.clients.insert(0, self._conda("helm", [f"kubernetes-helm={VERSIONS['HELM_3']}"]))
        self.node_system = self._debian("node-system", NODE_SYSTEM)
        self.stock = self._debian("stock", IMAGE_STOCK)
        self.names = [conda, self.node_system.name, self.stock.name]
        self.runtime = self.node_system
        if choice("UNKIND_CONTAINERD", "2", "1.7") == "2":
            self.runtime = self._debian("containerd", CONTAINERD_2, release="forky")

    def _link_clients(self, folder: Path) -> None:
        for name in ("kind", "kubectl", "helm"):
            (folder / name).symlink_to(self.kubernetes / name)
        (folder / "docker").symlink_to("/usr/bin/docker")

    def _conda(self, name: str, packages: list[str]) -> Path:
        prefix = built(self.state, f"{name}-{fingerprint(packages)}", lambda folder: from_conda_forge(folder, packages))
        return prefix / "bin"

    def _debian(self, name: str, options: list[str], release: str = "trixie") -> Path:
        def bootstrap(folder: Path) -> None:
            # In its own namespaces, so that an interrupted run leaves no process, and no /dev mounted in the draft.
            isolated = ["unshare", "--mount-proc", "--pid", "--kill-child"]
            install(*isolated, "mmdebstrap", "--quiet", *options, release, str(folder))

        return built(self.state, f"{name}-{fingerprint(options)}", bootstrap)
