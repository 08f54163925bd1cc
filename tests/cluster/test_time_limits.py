"""The limit that Slurm settles on is the one that was judged, and time that a job never had is not charged."""

from fractions import Fraction

import pytest

from harness.cli import tollgate
from harness.ledgers import JOBCOMP, Ledger
from harness.receipts import quote_in
from harness.user import assert_refused
from minislurm import run, wait_until

FACTS = {
    "name": "testbed",
    "version": 1,
    "nodes": [{"names": "n1", "sockets": 1, "cores_per_socket": 4, "memory": "8G"}],
    "partitions": [
        {"name": "hour", "nodes": "n1", "max_time": "1h", "default": True},
        {"name": "open", "nodes": "n1"},
    ],
    "qos": ["normal", "long"],
    "users": [{"name": "alice", "groups": ["physics"], "accounts": ["physics"], "default_qos": "normal"}],
}
POLICY = """\
version: 1
rules:
  - {id: walltime, limit: {time: 1h}}
billing:
  unit: SU
  cards:
    - prices:
        - {per_hour: {cpu: 60}, minimum: 1m}
"""
CLOUD = [
    "ResumeProgram=/bin/true",
    "SuspendProgram=/bin/true",
    "ResumeTimeout=2",
    "SlurmctldParameters=power_save_interval=1",
    "NodeName=cloud1 NodeAddr=localhost Port=17900 CPUs=1 RealMemory=1000 State=CLOUD",
    "PartitionName=cloud Nodes=cloud1 SuspendTime=600",
]


@pytest.fixture(scope="module")
def booted(clusters):
    return clusters.boot(FACTS, POLICY, extra_conf=[JOBCOMP, "OverTimeLimit=5", *CLOUD])


def modify(*words):
    run("sacctmgr", "--immediate", "modify", *words)


def test_a_qos_that_lifts_max_time(booted, alice):
    modify("qos", "long", "set", "MaxWall=7-0", "Flags=PartitionTimeLimit")
    wait_until(lambda: not alice.sbatch("--test-only -q long").ok, "the controller knows the QOS")
    assert_refused(alice.sbatch("-q long"), "walltime", "7d")
    assert "7d" in tollgate("explain", "--user", "alice", "--", "sbatch", "-q", "long", "--wrap=true").stdout


def test_the_wall_limit_of_an_association_is_written_in(booted, alice):
    assert_refused(alice.sbatch("-p open"), "walltime")
    modify("account", "physics", "set", "MaxWall=40")
    wait_until(lambda: alice.sbatch("--test-only -p open").ok, "the controller knows the limit")
    assert alice.submit("--hold -p open").record()["TimeLimit"] == "00:40:00"
    assert (
        "at most 45 SU"
        in tollgate("explain", "--user", "alice", "--", "sbatch", "-popen", "--quote", "--wrap=true").stdout
    )


def test_a_quote_includes_the_partitions_over_time_limit_or_else_the_clusters(booted, alice):
    run("scontrol", "update", "PartitionName=open", "OverTimeLimit=60")
    assert quote_in(alice.sbatch("--hold --quote -t1 -p hour")) == Fraction(6)
    assert quote_in(alice.sbatch("--hold --quote -t1 -p open")) == Fraction(61)


def test_a_job_whose_node_never_boots_pays_nothing(booted, alice):
    ledger = Ledger()
    lost = alice.submit("-p cloud -t1 --no-requeue")
    ran = alice.submit("-t1")
    wait_until(lambda: ledger.collect() and ledger.entries(lost) and ledger.entries(ran), "both are in the ledger")
    assert [(entry["state"], entry["exact"]) for entry in ledger.entries(lost)] == [("NODE_FAIL", "0")]
    assert ledger.total(ran) == 1
    assert ledger.json("reconcile")["added"] == 0
