"""The state folder, which every clone and every running command shares."""

import fcntl
import hashlib
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

RECIPE = Path(__file__).parent


class LabError(Exception):
    """A sentence for the user: what failed, and what to do."""


def prepare(state: Path) -> None:
    for folder in ("locks", "parts"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    for ancestor in (state, *state.parents):
        if not ancestor.stat().st_mode & 0o001:
            raise LabError(f"the engine's user cannot enter {ancestor}: set UNKIND_LAB to a folder that all can reach.")


@contextmanager
def locked(state: Path, name: str) -> Iterator[None]:
    with (state / "locks" / name).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def fingerprint(words: list[str], *sources: str) -> str:
    """Name a recipe by its words and by the content of its files and folders."""
    digest = hashlib.sha256(repr(words).encode())
    for source in sources:
        for path in sorted([RECIPE / source, *(RECIPE / source).rglob("*")]):
            if path.is_file():
                digest.update(bytes(path.relative_to(RECIPE)) + path.read_bytes())
    return digest.hexdigest()[:12]


def announce(name: str) -> None:
    print(f"lab: building {name}", file=sys.stderr)


def built(state: Path, name: str, build: Callable[[Path], None]) -> Path:
    """The folder `name`, built once. It appears whole and never changes, so another recipe cannot disturb its users."""
    folder = state / "parts" / name
    with locked(state, name):
        if not folder.exists():
            announce(name)
            draft = folder.with_name(f"{name}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            build(draft)
            draft.rename(folder)
    return folder
