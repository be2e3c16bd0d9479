"""enter.py STATE COMMAND...: the part of `exec` that sets the lab up and runs the command."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import node_image
import stand_ins
from engine import Engine
from parts import Parts
from state import LabError, prepare

FORWARDED = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
SENT_BY_KERNEL = 0x80
OTHER_ENGINES = {"DOCKER_CONTEXT", "DOCKER_TLS", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH", "DOCKER_API_VERSION"}


def inherited_environment() -> dict[str, str]:
    # Not os.environ, to which Python adds a locale.
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    pairs = (entry.split("=", 1) for entry in entries if "=" in entry)
    return {name: value for name, value in pairs if not name.lower().endswith("_proxy") and name not in OTHER_ENGINES}


def run(command: list[str], environment: dict[str, str]) -> int:
    """Run the command, pass signals on to it, and return its status as a shell would."""
    awaited = FORWARDED | {signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    defaults = [signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ]
    child = os.posix_spawnp(command[0], command, environment, setsigmask=[], setsigdef=defaults)
    while True:
        received = signal.sigwaitinfo(awaited)
        # The terminal sends Ctrl-C to the command too, and a second copy would read as a second press.
        if received.si_signo in FORWARDED and received.si_code != SENT_BY_KERNEL:
            os.kill(child, received.si_signo)
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code


def main(state: Path, command: list[str]) -> int:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    callers_umask = os.umask(0o022)
    prepare(state)
    engine = Engine(state)
    if command == ["--stop"]:
        engine.stop()
        return 0
    parts = Parts(state)
    with engine.in_use(resolver=parts.kubernetes / "coredns"):
        stand_ins.provide(engine, parts)
        environment = inherited_environment()
        environment.update(
            DOCKER_HOST=engine.address,
            PATH=":".join([*map(str, parts.clients), environment.get("PATH", os.defpath)]),
            UNKIND_NODE_IMAGE=node_image.provide(engine, parts),
            UNKIND_LAB=str(state),
            UNKIND_LAB_ENTERED=f"{state} {os.readlink(engine.network)}",
        )
        os.umask(callers_umask)
        return run(
            ["setpriv", "--pdeathsig", "KILL", "nsenter", f"--net={engine.network}", "--", *command], environment
        )


if __name__ == "__main__":
    try:
        sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
    except (LabError, OSError, subprocess.CalledProcessError) as error:
        print(f"lab: {error}", file=sys.stderr)
        sys.exit(3)
