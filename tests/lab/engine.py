"""One unprivileged Docker engine, shared by all the commands that are in the lab at once.

A kind node is a privileged container, and under a root engine its kubelet rewrites the machine's kernel settings.
This engine's root is an ordinary user outside its user namespace, and its network has no route out.
"""

import fcntl
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cgroups
from state import RECIPE, LabError, fingerprint, locked

ROOT_OUTSIDE = 1_000_000_000
USER_IDS = 1_000_000_000  # charts do ask for runAsUser above 65535


@contextmanager
def user_namespace() -> Iterator[str]:
    """The path of a new user namespace. Only a process outside it may write its maps, hence a holder."""
    holding = ["unshare", "--user", "sh", "-c", "echo; read -r _"]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not (holder.stdout and holder.stdout.readline()):
            raise LabError("this machine forbids user namespaces, which the lab needs: install Docker instead.")
        for ids in ("uid_map", "gid_map"):
            Path(f"/proc/{holder.pid}/{ids}").write_text(f"0 {ROOT_OUTSIDE} {USER_IDS}")
        yield f"/proc/{holder.pid}/ns/user"


class Engine:
    def __init__(self, state: Path) -> None:
        self._state = state
        self._home = state / "engine"
        self._log = state / "engine.log"
        self._pid_file = state / "engine.pid"
        # Written before anything is started and removed after all has stopped, so it also marks an unclean end.
        self._cgroups_file = state / "engine.cgroups"
        self.address = f"unix://{self._home}/docker.sock"
        self.client = ["env", "-i", "/usr/bin/docker", "--host", self.address]

    @property
    def network(self) -> str:
        return f"/proc/{self._pid_file.read_text()}/ns/net"

    def docker(self, *arguments: str) -> str:
        return subprocess.check_output([*self.client, *arguments], stdin=subprocess.DEVNULL, text=True)

    def images(self) -> dict[str, str]:
        listing = self.docker("images", "--no-trunc", "--format", "{{.Repository}}:{{.Tag}} {{.ID}}")
        return dict(line.split(" ", 1) for line in listing.splitlines())

    @contextmanager
    def in_use(self, resolver: Path) -> Iterator[None]:
        """Users are counted by a shared lock, which the kernel releases however they end."""
        with (self._state / "locks/users").open("w") as users:
            try:
                with locked(self._state, "engine"):
                    fcntl.flock(users, fcntl.LOCK_SH)
                    if not self._answers():
                        self._start(resolver)
                yield
            finally:
                with locked(self._state, "engine"):
                    try:
                        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        pass
                    else:
                        if self._answers() and not self.docker("ps", "--quiet"):
                            self._kill()
                    fcntl.flock(users, fcntl.LOCK_UN)  # before the next to leave looks

    def stop(self) -> None:
        with locked(self._state, "engine"):
            if self._answers():
                self._remove_containers()
                self._kill()
            else:
                cgroups.destroy(self._cgroups())  # the mark stays, so that the next start sweeps

    def _cgroups(self) -> list[Path]:
        return (
            [Path(line) for line in self._cgroups_file.read_text().splitlines()] if self._cgroups_file.exists() else []
        )

    def _answers(self) -> bool:
        if not self._pid_file.exists() or self._pid_file.read_text() not in map(str, cgroups.members(self._cgroups())):
            return False
        asking = [*self.client, "version"]
        return subprocess.run(asking, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == 0

    def _kill(self) -> None:
        cgroups.destroy(self._cgroups())
        self._pid_file.unlink(missing_ok=True)
        self._cgroups_file.unlink(missing_ok=True)

    def _remove_containers(self) -> None:
        if containers := self.docker("ps", "--all", "--quiet").split():
            # Unchecked: one that was started with --rm may go by itself meanwhile.
            removing = [*self.client, "rm", "--force", "--volumes", *containers]
            subprocess.run(removing, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=False)

    def _start(self, resolver: Path) -> None:
        died = self._cgroups_file.exists()
        groups = cgroups.plan(f"unkind-lab-{fingerprint([str(self._state)])}")
        cgroups.destroy(self._cgroups() + groups)
        self._cgroups_file.write_text("\n".join(map(str, groups)))
        cgroups.create(groups, ROOT_OUTSIDE)
        self._home.mkdir(exist_ok=True)
        os.chown(self._home, ROOT_OUTSIDE, ROOT_OUTSIDE)
        for mount_point in ("/lib/modules", "/etc/docker"):  # of kind's nodes, and of engine-init
            Path(mount_point).mkdir(exist_ok=True)

        namespaces = ["--net", "--pid", "--ipc", "--uts", "--cgroup", "--mount-proc", "--kill-child"]
        # As text, because the engine's user may not be able to read this clone.
        init = ["bash", "-c", (RECIPE / "engine-init").read_text(), "engine-init", str(resolver)]
        with user_namespace() as user, self._log.open("w") as log:
            process = subprocess.Popen(
                ["nsenter", f"--user={user}", "unshare", *namespaces, *init, *map(cgroups.hierarchy, groups)],
                env={"HOME": str(self._home), "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: cgroups.join(groups),  # noqa: PLW1509 (there are no threads)
            )
            self._pid_file.write_text(str(process.pid))
            deadline = time.monotonic() + 120
            while not self._answers():
                if process.poll() is not None or time.monotonic() > deadline:
                    cgroups.destroy(groups)
                    raise LabError(f"the engine did not start: the reason is at the end of {self._log}.")
                time.sleep(0.1)
        if died:
            self._remove_containers()
