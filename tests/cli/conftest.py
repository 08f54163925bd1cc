"""Runs the tollgate command in a folder of its own, as on a machine with no Slurm."""

import json
import os
import shlex
import shutil
import subprocess

import pytest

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
    """A folder with policy.yaml and cluster.yaml, and etc/ as the place of slurm.conf."""

    def __init__(self, folder):
        self.folder = folder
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

    def _command(self, line):
        return {
            "args": [os.environ.get("TOLLGATE") or shutil.which("tollgate"), *shlex.split(line)],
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


@pytest.fixture
def here(tmp_path):
    return Workplace(tmp_path)
