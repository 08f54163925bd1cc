"""The running cluster's accounting: sacct's runs, and ledgers that SlurmUser keeps."""

import json
import tempfile
from fractions import Fraction
from pathlib import Path
from shutil import chown

from minislurm import paths, run

JOBCOMP = "JobCompType=jobcomp/tollgate"
COLUMNS = (
    "JobID,JobIDRaw,Cluster,JobName,User,Account,Partition,QOS,State,Submit,Start,End,ElapsedRaw,AllocTRES,WorkDir"
)


def policy_with_cpus_at(price_of_a_second):
    return f"""\
version: 1
site: Testbed
timezone: UTC
billing:
  unit: SU
  slurm_scale: 1
  cards:
    - prices:
        - per_hour: {{cpu: {3600 * price_of_a_second}, memory: 1/3, gpu: 36000, gpu:h100_1g.12gb: 36000/7}}
          minimum: 1s
"""


def sacct(*options, columns=COLUMNS):
    return run("sacct", "--allusers", "--duplicates", "--parsable2", f"--format={columns}", *options).stdout


def sacct_runs():
    header, *lines = sacct("--allocations", columns="JobID,State,Start,End,ElapsedRaw").splitlines()
    return [dict(zip(header.split("|"), line.split("|"))) for line in lines]


class Ledger:
    def __init__(self):
        folder = tempfile.mkdtemp(dir=paths.BOOT)
        chown(folder, "slurm")
        self.path = Path(folder) / "ledger.db"

    def json(self, command, *options, stdin=""):
        return json.loads(
            run("tollgate", command, "--json", "--ledger", self.path, *options, user="slurm", stdin=stdin).stdout
        )

    def collect(self):
        return self.json("collect", "--once")

    def import_sacct(self, *options, **columns):
        return self.json("import", "--trust-text", "-", stdin=sacct(*options, **columns))

    def entries(self, job=None):
        return self.json("export", *(["--job", job.id] if job else []))["entries"]

    def total(self, job):
        return sum(Fraction(entry["exact"]) for entry in self.entries(job))
