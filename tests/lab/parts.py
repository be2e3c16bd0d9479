"""What the lab downloads: Kubernetes from conda-forge and two file trees from Debian."""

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


def install(*command: str) -> None:
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)


def from_conda_forge(folder: Path) -> None:
    if not shutil.which("micromamba"):
        raise LabError(
            "micromamba is missing, and Kubernetes comes from conda-forge: put it on PATH "
            "(see mamba.readthedocs.io, or `conda install micromamba`) and try again."
        )
    folder.rmdir()
    install(
        "micromamba", "create", "-qy", "-p", str(folder), "--override-channels", "-c", "conda-forge", *CONDA_PACKAGES
    )


class Parts:
    def __init__(self, state: Path) -> None:
        self.state = state
        conda = fingerprint(CONDA_PACKAGES)
        self.kubernetes = built(state, f"kubernetes-{conda}", from_conda_forge) / "bin"
        self.clients = built(state, f"clients-{conda}", self._link_clients)
        self.node_system = self._debian("node-system", NODE_SYSTEM)
        self.stock = self._debian("stock", IMAGE_STOCK)
        self.names = [conda, self.node_system.name, self.stock.name]

    def _link_clients(self, folder: Path) -> None:
        for name in ("kind", "kubectl", "helm"):
            (folder / name).symlink_to(self.kubernetes / name)
        (folder / "docker").symlink_to("/usr/bin/docker")

    def _debian(self, name: str, options: list[str]) -> Path:
        def bootstrap(folder: Path) -> None:
            # In its own namespaces, so that an interrupted run leaves no process, and no /dev mounted in the draft.
            isolated = ["unshare", "--mount-proc", "--pid", "--kill-child"]
            install(*isolated, "mmdebstrap", "--quiet", *options, "trixie", str(folder))

        return built(self.state, f"{name}-{fingerprint(options)}", bootstrap)
