"""PostgreSQL, for ledgers that clusters share. It starts when first asked for, and serves the whole container."""

import atexit
import contextlib
import functools
import itertools
import os
import shutil
import signal
from collections.abc import Iterator
from pathlib import Path

from . import paths
from .commands import run
from .daemons import Daemon
from .waiting import wait_until

_FOLDER = paths.RUNTIME / "postgres"
_ADDRESS = "postgresql://tollgate@127.0.0.1"


def _program(name: str) -> Path:
    return next(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))


class Postgres:
    """The role `tollgate` owns each ledger, is no superuser, and needs no password."""

    def __init__(self) -> None:
        self.data = _FOLDER / "data"
        self._numbers = itertools.count(1)
        shutil.rmtree(_FOLDER, ignore_errors=True)
        _FOLDER.mkdir()
        shutil.chown(_FOLDER, "postgres")
        run(_program("initdb"), "--auth=trust", "--no-sync", "--encoding=UTF8", self.data, user="postgres")
        self.start()
        self.sql("CREATE ROLE tollgate LOGIN")
        self.sql("CREATE DATABASE centre OWNER tollgate")

    def start(self) -> None:
        options = [f"--unix_socket_directories={_FOLDER}", "--listen_addresses=127.0.0.1", "--fsync=off"]
        self._daemon = Daemon(_program("postgres"), "-D", self.data, *options, log=_FOLDER / "log", user="postgres")
        self._daemon.wait_ready(lambda: run(_program("pg_isready"), "--host=127.0.0.1", check=False).ok)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        self._daemon.kill()
        wait_until(lambda: not self._processes(), "PostgreSQL to exit")

    @contextlib.contextmanager
    def down(self, is_killed: bool) -> Iterator[None]:
        if not is_killed:
            run(_program("pg_ctl"), "stop", "--mode=fast", "-D", self.data, user="postgres")
        self.kill()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """Connections stay open and get no answer, as when the network is cut."""
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def sql(self, statement: str, address: str = "postgresql://postgres@127.0.0.1/postgres") -> str:
        return run("psql", "--no-psqlrc", "-qAt", "-v", "ON_ERROR_STOP=1", address, stdin=statement).stdout.strip()

    def new_ledger(self) -> str:
        """The address of an empty schema, which is quicker to make than a database."""
        schema = f"ledger{next(self._numbers)}"
        self.sql(f"CREATE SCHEMA {schema}", f"{_ADDRESS}/centre")
        return f"{_ADDRESS}/centre?options=-csearch_path%3D{schema}"

    def _processes(self) -> list[int]:
        found = run("pgrep", "--euid=postgres", "--runstates=D,R,S,T", "--exact", "postgres", check=False)
        return [int(pid) for pid in found.stdout.split()]

    def _signal(self, how: signal.Signals) -> None:
        for pid in self._processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how)


@functools.cache
def postgres() -> Postgres:
    server = Postgres()
    atexit.register(server.kill)
    return server
