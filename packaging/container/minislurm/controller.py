"""slurmctld. It detaches, as in production: from 23.11 a reconfigure then overlaps two processes."""

import contextlib
import os
import signal
from pathlib import Path

from . import paths
from .commands import run
from .daemons import Log, is_listening
from .waiting import wait_until


def _is_running(pid: int) -> bool:
    return Path(f"/proc/{pid}").exists()


class Controller:
    def __init__(self, folder: Path = paths.BOOT, conf: Path = paths.CONFIG / "slurm.conf", port: int = 6817) -> None:
        self.log = Log(folder / paths.LOGS.name / "slurmctld.log")
        self._pid_file = folder / paths.CONTROLLER_PID.name
        self._env = ["env", f"SLURM_CONF={conf}"]
        self._port = port

    def pid(self) -> int | None:
        try:
            pid = int(self._pid_file.read_text())
        except (FileNotFoundError, ValueError):
            return None
        return pid if _is_running(pid) else None

    def start(self, *variables: str) -> None:
        """Each of `variables` is NAME=VALUE for its environment."""
        log = self.log.from_now()
        run(*self._env, *variables, "slurmctld")
        self._wait_ready(log)

    def stop(self) -> None:
        """A clean shutdown. Slurm skips its last save of state if one of its own threads has a lock just then."""
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def save_accounts(self) -> None:
        """Restarts until Slurm has saved them and their usage, which it otherwise does every five minutes."""

        def has_saved() -> bool:
            self.restart()
            return (paths.STATE / "assoc_mgr_state").exists()

        wait_until(has_saved, "Slurm to save the accounts")

    def reconfigure(self) -> None:
        log = self.log.from_now()
        run(*self._env, "scontrol", "reconfigure")
        self._wait_ready(log)

    def _wait_ready(self, log: Log) -> None:
        def answers() -> bool:
            if "fatal:" in log.text():
                raise RuntimeError(f"slurmctld did not start:\n{log.tail()}")
            is_up = self.pid() is not None and is_listening(self._port)
            return is_up and run(*self._env, "scontrol", "ping", check=False).ok

        wait_until(answers, "slurmctld to answer")

    def _end(self, how: signal.Signals) -> None:
        if pid := self.pid():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how)
            wait_until(lambda: not _is_running(pid), "slurmctld to exit")
