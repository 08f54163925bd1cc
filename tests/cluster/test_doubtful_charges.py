"""Runs that Slurm's database shows wrongly, or not at all, cost the same by either way into the ledger."""

import shutil
import time

import pytest

from harness.cli import tollgate
from harness.clusters import kept_cluster
from harness.ledgers import JOBCOMP, Ledger, policy_with_cpus_at, sacct_runs
from harness.passes import next_second
from harness.policies import install_policy
from harness.receipts import wait_for_end
from minislurm import Site, paths, run, wait_until

POLICY = policy_with_cpus_at(1) + "      factors: [{match: {state: FAILED}, times: 1/2}]\n"


@kept_cluster
def cluster(clusters):
    return clusters.boot(Site("capella").facts(), POLICY, extra_conf=[JOBCOMP])


def both_ways(job, runs=1):
    wait_until(lambda: sum(row["JobID"] == job.id and row["End"] != "Unknown" for row in sacct_runs()) >= runs, "sacct")
    collected, reconciled = Ledger(), Ledger()
    wait_until(lambda: collected.collect() and collected.entries(job), "the journal")
    reconciled.json("reconcile")
    return collected, reconciled


def test_a_job_that_is_requeued_after_its_end(cluster, alice):
    job = alice.submit("--requeue", "sleep 2; exit 1")
    wait_for_end(job)
    time.sleep(4)  # by which the requeue moves its end in sacct
    run("scontrol", "requeuehold", job.id)
    wait_until(lambda: [row for row in sacct_runs() if (row["JobID"], row["State"]) == (job.id, "REQUEUED")], "sacct")
    collected, reconciled = both_ways(job)
    ours, slurms = collected.entries(job)[0], reconciled.entries(job)[0]
    assert ours["state"] == slurms["state"] == "FAILED" and ours["elapsed"] - slurms["elapsed"] in (0, 1)
    assert collected.json("reconcile")["added"] == 0
    cluster.cancel_all_jobs()


def test_a_refused_heterogeneous_srun_is_one_entry(cluster, alice):
    install_policy(cluster, POLICY + "rules: [{id: small, limit: {cpus: 4}}]\n")
    ledger = Ledger()
    ledger.collect()
    before = len(ledger.entries())
    assert not alice.run("srun -n1 true : -n8 true").ok and not alice.run("srun -n1 true : -C nothing true").ok
    wait_until(lambda: ledger.collect()["entries"] > before, "the journal")
    both_ways(alice.submit(""))  # each way keeps its order, so both have the refused jobs too
    ledger.collect()
    assert ledger.json("reconcile")["added"] == 0


def test_slurms_account_tree_is_recorded(cluster, alice):
    run("sacctmgr", "--immediate", "add", "account", "science")
    run("sacctmgr", "--immediate", "modify", "account", "physics", "set", "parent=science")
    history = paths.STATE / "tollgate" / "accounts.json"
    wait_until(lambda: history.exists() and '"physics":"science"' in history.read_text(), "the controller to date it")
    next_second()  # a move counts from the second after it
    job = alice.submit("", "true")
    for ledger in both_ways(job):
        rows = ledger.json("report", "--by=parent", "--under=science")["rows"]
        assert [row["parent"] for row in rows] == ["science"]


@pytest.mark.usefixtures("spoils_cluster")
def test_a_run_that_outlasts_the_record_of_prices_gets_a_note_and_a_fault(cluster, alice):
    job = alice.submit("", "exec sleep 600")
    job.started()
    next_second()
    cluster.controller.stop()
    shutil.rmtree(paths.STATE / "tollgate")
    cluster.controller.start()
    wait_until((paths.STATE / "tollgate/cards").exists, "a new record")
    cluster.cancel_all_jobs()
    collected, _ = both_ways(job)
    assert "before the controller's record" in collected.entries(job)[0]["note"]
    assert "[price-record]" in tollgate("doctor", "--ledger", collected.path).stdout


def test_gpus_that_slurm_does_not_track(clusters, alice):
    facts = Site("capella").facts()
    facts["settings"]["accounting_storage_tres"] = ["cpu"]
    clusters.stop()
    clusters.boot(facts, POLICY, extra_conf=[JOBCOMP])
    job = alice.submit("--gres=gpu:4", "true")
    collected, reconciled = both_ways(job)
    assert "gres/gpu=4" in collected.entries(job)[0]["tres"] and collected.total(job) >= 41
    assert reconciled.entries(job)[0]["exact"] is None
