"""Holds a ledger's writers at a chosen point, with locks in PostgreSQL."""

import contextlib
import subprocess

from minislurm import wait_until


@contextlib.contextmanager
def open_transaction(here, statement):
    """Another program's, which commits at the end."""
    line = ["psql", "--no-psqlrc", "-qAt", "-v", "ON_ERROR_STOP=1", here.ledger()]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:
        print(f"BEGIN; {statement}; SELECT 'ready';", file=psql.stdin, flush=True)
        assert "ready\n" in psql.stdout
        yield
        psql.communicate("COMMIT;")


def wait_for_waiters(here, count):
    wait_until(lambda: here.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") == str(count), "programs to wait")
