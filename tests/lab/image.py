"""Container images of one layer, assembled from programs and the libraries that they load."""

from __future__ import annotations

import hashlib
import io
import json
import re
import subprocess
import tarfile
from pathlib import Path, PurePosixPath
from typing import IO

from parts import Parts
from state import RECIPE, LabError

LIBRARIES = "usr/lib/x86_64-linux-gnu"
LOADER = "ld-linux-x86-64.so.2"
PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Files:
    """A file tree that is written as a tar. The same content always gives the same bytes."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[tarfile.TarInfo, bytes]] = {}

    def _add(self, name: str, kind: bytes, mode: int, data: bytes = b"") -> tarfile.TarInfo:
        parent = str(PurePosixPath(name).parent)
        if parent != "." and parent not in self._entries:
            self.folder(parent)
        entry = tarfile.TarInfo(name)
        entry.type, entry.mode, entry.size = kind, mode, len(data)
        self._entries[name] = entry, data
        return entry

    def folder(self, name: str, mode: int = 0o755, owner: int = 0) -> None:
        self._add(name, tarfile.DIRTYPE, mode).uid = owner

    def link(self, name: str, target: str) -> None:
        self._add(name, tarfile.SYMTYPE, 0o777).linkname = target

    def write(self, name: str, data: bytes) -> None:
        self._add(name, tarfile.REGTYPE, 0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644, data)

    def copy(self, name: str, source: Path) -> None:
        self.write(name, source.read_bytes())

    def pack(self, output: IO[bytes]) -> None:
        with tarfile.open(fileobj=output, mode="w|", bufsize=1 << 20) as tar:
            for name in sorted(self._entries):
                entry, data = self._entries[name]
                tar.addfile(entry, io.BytesIO(data))

    def packed(self) -> bytes:
        output = io.BytesIO()
        self.pack(output)
        return output.getvalue()


class Image(Files):
    """`config` holds fields of an OCI image configuration, such as Entrypoint."""

    def __init__(self, parts: Parts, **config: object) -> None:
        super().__init__()
        self.parts = parts
        self.config = {"Env": [PATH], **config}
        for merged in ("bin", "sbin", "lib", "lib64"):
            self.folder(f"usr/{merged}")
            self.link(merged, f"usr/{merged}")
        self.folder("tmp", 0o1777)
        self.folder("root", 0o700)
        self.accounts()

    def accounts(self, **others: tuple[int, int]) -> None:
        users = {"root": (0, 0), "nobody": (65534, 65534), **others}
        homes = {name: "/root" if name == "root" else f"/home/{name}" for name in users}
        passwd = (f"{name}:x:{uid}:{gid}::{homes[name]}:/bin/sh\n" for name, (uid, gid) in users.items())
        self.write("etc/passwd", "".join(passwd).encode())
        self.write("etc/group", "".join(f"{name}:x:{gid}:\n" for name, (_, gid) in users.items()).encode())

    def program(self, name: str, source: Path | None = None) -> None:
        """Add a program or plug-in with its libraries; by default Debian's, from the same path."""
        source = source or self.parts.stock / name
        self.copy(name, source)
        stock = self.parts.stock / LIBRARIES
        listing = [str(stock / LOADER), "--inhibit-cache", "--library-path", str(stock), "--list", str(source)]
        # Unchecked, because the loader refuses a static program.
        loaded = subprocess.run(listing, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
        if "cannot open shared object" in loaded.stderr:
            raise LabError(f"{loaded.stderr.strip()}: add its package to IMAGE_STOCK in parts.py.")
        for library, path in re.findall(r"^\t([^/\s]+) => (.+) \(0x", loaded.stdout, re.MULTILINE):
            self.copy(f"{LIBRARIES}/{library}", Path(path))
        if loaded.returncode == 0:  # Kubernetes's programs need the loader, though they load no library
            self.copy(f"usr/lib64/{LOADER}", stock / LOADER)

    def own(self, name: str, source: str) -> None:
        self.copy(name, RECIPE / "programs" / source)

    def busybox(self, without: frozenset[str] = frozenset()) -> None:
        self.program("usr/bin/busybox")
        applets = subprocess.check_output([self.parts.stock / "usr/bin/busybox", "--list"], text=True).split()
        for applet in set(applets) - without - {"busybox"}:
            self.link(f"usr/bin/{applet}", "busybox")

    def certificates(self) -> None:
        bundle = "etc/ssl/certs/ca-certificates.crt"
        self.copy(bundle, self.parts.node_system / bundle)

    def curl(self) -> None:
        self.program("usr/bin/curl")
        self.certificates()

    def archive(self, tag: str) -> tuple[str, bytes]:
        """The image's ID, and what `docker save` would write."""
        layer = self.packed()
        description = {
            "architecture": "amd64",
            "os": "linux",
            "created": "2025-01-01T00:00:00Z",
            "config": self.config,
            "rootfs": {"type": "layers", "diff_ids": [digest(layer)]},
            "history": [{"created": "2025-01-01T00:00:00Z", "created_by": f"the lab's stand-in for {tag}"}],
        }
        config = json.dumps(description).encode()
        saved = Files()
        saved.write("layer.tar", layer)
        saved.write("image.json", config)
        manifest = [{"Config": "image.json", "Layers": ["layer.tar"], "RepoTags": [tag]}]
        saved.write("manifest.json", json.dumps(manifest).encode())
        return digest(config), saved.packed()


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"
