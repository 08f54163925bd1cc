"""Runs the tollgate command in a folder of its own, as on a machine with no Slurm."""

import contextlib
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

from minislurm import postgres

CLUSTER = """\
version: 1
name: testbed
settings: {def_mem_per_cpu: 1G}
nodes:
  - {names: "c[1-4]", sockets: 2, cores_per_socket: 32, memory: 256G}
  - {names: g1, sockets: 2, cores_per_socket: 32, memory: 256G, gres: ["gpu:h100:4", "gpu:slice:7"]}
partitions:
  - {name: cpu, nodes: "c[1-4]", default: true, max_time: 7d}
  - {name: gpu, nodes: g1}
users:
  - {name: alice, groups: [physics], accounts: [physics]}
  - {name: olga, accounts: [staff], admin: operator}
"""

POLICY = """\
version: 1
site: Testbed
timezone: Europe/Berlin
rules:
  - id: walltime
    default: {time: 8h}
    limit: {time: 24h}
  - id: cores
    limit: {cpus_per_node: 56}
  - id: gateway
    when: job.submit_host == "gateway"
    warn: Submit ${job.name} from a login node.
billing:
  unit: GPU-hour
  slurm_scale: 7
  cards:
    - from: 2024-11-01
      prices:
        - match: {partition: gpu}
          per_hour: {gpu:h100: 1, gpu:slice: 1/7}
        - per_hour: {}
"""


class Workplace:
    """A folder with policy.yaml and cluster.yaml, and etc/ as the place of slurm.conf.

    With `on_server`, each ledger that a command line names as a file is one in PostgreSQL instead.
    """

    def __init__(self, folder, on_server=False):
        self.folder = folder
        self.on_server = on_server
        self._addresses = {}
        self.policy = POLICY
        self.environment = {"PATH": str(folder), "SLURM_CONF": str(folder / "etc/slurm.conf"), "TZ": "UTC"}
        self.write("policy.yaml", POLICY)
        self.write("cluster.yaml", CLUSTER)
        (folder / "etc").mkdir()

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def set_clock(self, seconds):
        """For every later command."""
        self.environment |= {
            "LD_PRELOAD": f"{os.environ['TOLLGATE_BUILD']}/tests/tools/fixed_time.so",
            "FIXED_TIME": str(seconds),
        }

    def ledger(self, name="l.db"):
        """What the command is given for that name."""
        if self.on_server and name not in self._addresses:
            self._addresses[name] = postgres().new_ledger()
        return self._addresses.get(name, name)

    def sql(self, statement):
        """Runs one on l.db, and gives the rows as psql does."""
        if self.on_server:
            return postgres().sql(statement, self.ledger())
        with contextlib.closing(sqlite3.connect(self.folder / "l.db", timeout=30, isolation_level=None)) as ledger:
            return "\n".join("|".join(map(str, row)) for row in ledger.execute(statement))

    def has_ledger(self):
        if self.on_server:
            return self.sql("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()") != "0"
        return (self.folder / "l.db").exists()

    def collector_file(self, ending):
        return Path(f"/var/lib/tollgate/collector{ending}") if self.on_server else self.folder / f"l.db{ending}"

    def words(self, line):
        words = [self.ledger(word) if re.fullmatch(r"\w+\.db", word) else word for word in shlex.split(line)]
        return [os.environ.get("TOLLGATE") or shutil.which("tollgate"), *words]

    def _command(self, line):
        return {
            "args": self.words(line),
            "cwd": self.folder,
            "env": self.environment,
        }

    def start(self, line, **options):
        return subprocess.Popen(**self._command(line), stdout=subprocess.DEVNULL, **options)

    def run(self, line, status=0):
        """A `status` of None takes yes and no alike."""
        result = subprocess.run(
            **self._command(line),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=60,
        )
        assert result.returncode in ((0, 1) if status is None else (status,)), result.stdout + result.stderr
        return result

    def json(self, line, status=0):
        command, _, rest = line.partition(" ")
        return json.loads(self.run(f"{command} --json {rest}", status).stdout)

    def explain(self, line, status=0):
        return self.json(f"explain --policy policy.yaml --cluster cluster.yaml {line}", status)


def pytest_generate_tests(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "both_databases" in marks and "file_only" not in marks and "here" in metafunc.fixturenames:
        metafunc.parametrize("database", ["file", "server"])


@pytest.fixture(autouse=True)
def database():
    return "file"


@pytest.fixture
def here(tmp_path, database):
    return Workplace(tmp_path, on_server=database == "server")
