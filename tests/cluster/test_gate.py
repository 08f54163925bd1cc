"""The gate stops a job whose allocation breaks a limit that its forecast passed.

The forecast is made wrong on purpose: a plugin after tollgate gives whole nodes to a job with the comment `whole`.
"""

import os
import signal

import pytest

from harness.backup import backup_controller
from harness.clusters import kept_cluster
from harness.gate import STOPPED, logged_starts, metric, wait_for_metric, with_gate
from harness.ledgers import JOBCOMP, Ledger
from harness.passes import run_marker_job, wait_for_records
from harness.policies import install_policy
from harness.user import User
from minislurm import Site, paths, run, slurm_release, wait_until

pytestmark = pytest.mark.core

LUA = """\
function slurm_job_submit(job)
  if job.comment == "whole" then job.shared = 0 end
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"""
POLICY = """\
version: 1
site: Testbed
rules:
  - {id: time, default: {time: 1h}}
  - id: cores
    match: {partition: capella}
    limit: {cpus_per_node: 56}
    except: [{user: carol, reason: benchmarks}]
billing:
  unit: SU
  cards:
    - prices:
        - per_hour: {cpu: 1, gpu: 0}
"""
WHOLE = "--comment=whole"
LONG = "exec sleep 600"


@kept_cluster
def booted(clusters):
    conf = [JOBCOMP, "JobSubmitPlugins=tollgate,lua"]
    return clusters.boot(with_gate(Site("capella").facts()), POLICY, extra_conf=conf, files={"job_submit.lua": LUA})


@pytest.fixture(autouse=True)
def cluster(booted):
    yield booted
    if booted.controller.pid():
        booted.cancel_all_jobs()
        if paths.POLICY.read_text() != POLICY:
            install_policy(booted, POLICY)


def reasons(job):
    return run("squeue", "--noheader", "--array", "--format=%T %200r", f"--jobs={job.id}", check=False).stdout


def wait_until_stopped(job, times=1):
    wait_until(lambda: reasons(job).count("PENDING " + STOPPED) >= times, f"the gate to stop job {job.id}")


def test_a_job_is_held_with_the_rule_and_is_logged_and_counted(cluster, alice):
    wait_for_metric("forecast_misses_total", 0)
    misses = metric("forecast_misses_total")
    job = alice.submit(WHOLE)
    wait_until_stopped(job)
    assert "[cores]" in reasons(job) and "64 CPUs on a node, over the limit of 56" in reasons(job)
    cluster.wait_for_idle_nodes()
    wait_for_metric("forecast_misses_total", misses + 1)
    wait_for_metric('decisions_total{hook="start",verdict="refuse"}', 1)
    (start,) = [line for line in logged_starts() if line["job_id"] == int(job.id)]
    assert [finding["kind"] for finding in start["findings"]] == ["forecast_miss", "refusal"]
    assert "cpus is 64, above 1" in start["findings"][0]["message"]


def test_once_its_owner_has_changed_it_it_is_tried_again(alice):
    job = alice.submit(WHOLE, LONG)
    wait_until_stopped(job)
    assert alice.update(job, "JobName=unchanged").ok
    wait_until(lambda: len([line for line in logged_starts() if line["job_id"] == int(job.id)]) == 2, "a second try")
    wait_until_stopped(job)
    assert alice.update(job, "Partition=capella-interactive").ok
    assert job.started().cpus_by_node == {"m1": 64}


def test_an_operators_hold_on_a_stopped_job_stands(alice):
    job = alice.submit(WHOLE)
    wait_until_stopped(job)
    run("scontrol", "hold", job.id)
    assert alice.update(job, "Partition=capella-interactive").ok
    marker = alice.submit(WHOLE)  # the same update, with no hold
    wait_until_stopped(marker)
    assert alice.update(marker, "Partition=capella-interactive").ok
    marker.started()
    assert "PENDING JobHeldAdmin" in reasons(job)


def test_its_owners_hold_on_a_stopped_job_outlasts_her_other_updates(alice):
    job = alice.submit(WHOLE)
    wait_until_stopped(job)
    assert alice.run(f"scontrol hold {job.id}").ok and alice.update(job, "Partition=capella-interactive").ok
    assert "PENDING JobHeldUser" in reasons(job)


def test_a_miss_that_breaks_no_limit_is_only_counted():
    job = User("carol").submit(WHOLE, LONG)
    assert job.started().cpus_by_node == {"c1": 64}
    start = wait_until(lambda: [line for line in logged_starts() if line["job_id"] == int(job.id)], "the log")[0]
    assert (start["verdict"], [finding["kind"] for finding in start["findings"]]) == ("accept", ["forecast_miss"])


def test_a_tightened_policy_stops_nobody(cluster, alice):
    job = alice.submit("--hold -c40", LONG)
    install_policy(cluster, POLICY.replace("56", "8"))
    alice.release(job)
    assert job.started().cpus_by_node == {"c1": 40}


def test_a_partition_that_is_changed_while_the_job_waits(alice):
    job = alice.submit("--hold")
    run("scontrol", "update", "PartitionName=capella", "OverSubscribe=EXCLUSIVE")
    try:
        alice.release(job)
        wait_until_stopped(job)
    finally:
        run("scontrol", "update", "PartitionName=capella", "OverSubscribe=NO")
    if slurm_release() > "22.05":  # which leaves the job marked as exclusive
        alice.release(job)
        assert job.started()["NumCPUs"] == "1"


def test_a_larger_forecast_in_another_partition_excuses_nothing(alice):
    run("scontrol", "update", "PartitionName=capella-interactive", "OverSubscribe=EXCLUSIVE")
    try:
        job = alice.submit("--hold -p capella-interactive")
        assert alice.update(job, "Partition=capella").ok
        run("scontrol", "update", "PartitionName=capella", "OverSubscribe=EXCLUSIVE")
        alice.release(job)
        wait_until_stopped(job)
    finally:
        for partition in ("capella", "capella-interactive"):
            run("scontrol", "update", f"PartitionName={partition}", "OverSubscribe=NO")


def test_max_cost_holds_on_the_allocation(alice):
    within = alice.submit(f"{WHOLE} -p capella-interactive --max-cost=64")
    within.started()
    job = alice.submit(f"{WHOLE} -p capella-interactive --max-cost=63")
    wait_until_stopped(job)
    assert "[max-cost] The job could cost 64 SU" in reasons(job)


def test_each_task_of_an_array(alice):
    job = alice.submit(f"{WHOLE} --array=1-3")
    wait_until_stopped(job, times=3)
    assert alice.update(job, "Partition=capella-interactive").ok
    wait_until(lambda: not reasons(job), "the tasks to run")


def test_a_heterogeneous_job_runs_no_part_and_costs_nothing(cluster, alice):
    job = alice.submit(f"-p capella-interactive : {WHOLE} -p capella", "touch ~/ran")
    wait_until_stopped(job)
    cluster.wait_for_idle_nodes()
    marker = run_marker_job(alice)
    wait_for_records(alice)
    wait_until(lambda: (probe := Ledger()).collect() and probe.entries(marker), "the marker in the journal")
    assert len([line for line in logged_starts() if line["job_id"] == int(job.id) + 1]) == 1
    assert not os.path.exists("/home/alice/ran")
    ledger = Ledger()
    assert ledger.collect()["damaged_lines"] == 0
    assert ledger.total(job) == 0


def test_a_requeued_job_is_checked_again(alice):
    job = alice.submit("--requeue", LONG)
    job.started()
    run("scontrol", "update", "PartitionName=capella", "OverSubscribe=EXCLUSIVE")
    try:
        run("scontrol", "requeue", job.id)
        wait_until(lambda: "PENDING" in reasons(job), "the requeue")
        run("scontrol", "update", f"JobId={job.id}", "StartTime=now")
        wait_until_stopped(job)
    finally:
        run("scontrol", "update", "PartitionName=capella", "OverSubscribe=NO")


def test_a_job_that_backfill_starts(cluster, alice):
    alice.submit("-w c1 -c56", LONG).started()
    alice.submit("-N2 --ntasks-per-node=56", LONG)  # the main scheduler goes no further
    log = cluster.controller.log.from_now()
    wait_until_stopped(alice.submit(f"{WHOLE} -t 5"))
    assert "bb_g_job_begin" in log.text()


@pytest.mark.parametrize("client", ["srun", "salloc"])
def test_an_interactive_job_is_told_why(alice, client):
    result = alice.run(f"{client} {WHOLE} true")
    assert not result.ok and "[cores] The job would" in result.stderr, str(result)
    assert alice.run(f"{client} true").ok


def test_a_burst_buffer_is_refused(alice):
    result = alice.sbatch("--bb=capacity=1GB")
    assert not result.ok and "no burst buffer" in result.stderr, str(result)
    assert run("scontrol", "show", "burst").ok
    directives = paths.BOOT / "buffer.txt"
    directives.write_text("#DW jobdw capacity=1GB\n")
    results = [alice.sbatch(f"--bbf={directives}"), alice.run(f"srun --bbf={directives} true")]
    results += [alice.sbatch("", f"# note\n\n#{word} capacity=1GB\ntrue") for word in ("DW", "BB", "BB_LUA")]
    assert [str(it) for it in results if it.ok or "no burst buffer" not in it.stderr] == []
    assert alice.sbatch("--test-only", "#DWARF stars\ntrue\n#DW is only a comment here").ok


def test_a_rule_that_fails_at_the_start_stops_nothing(cluster, alice):
    install_policy(cluster, POLICY.replace("match: {partition: capella}", "when: 1 / (64 - job.cpus) > 0"))
    job = alice.submit(WHOLE, LONG)
    job.started()
    wait_for_metric('rule_decisions_total{rule="cores",kind="error"}', 1)


def test_a_restart_keeps_the_hold_and_what_was_admitted(cluster, alice):
    stopped, waiting = alice.submit(WHOLE), alice.submit(f"{WHOLE} --hold")
    wait_until_stopped(stopped)
    cluster.controller.restart()
    alice.release(waiting)
    wait_until_stopped(waiting)
    assert alice.update(stopped, "Partition=capella-interactive").ok
    stopped.started()


def test_a_backup_that_has_taken_over(cluster, alice):
    with backup_controller(cluster) as backup:
        job = alice.submit(f"{WHOLE} --hold")
        alice.submit("--hold").wait_until_saved()  # not `job`, which an update would have forecast anew
        os.kill(cluster.controller.pid(), signal.SIGKILL)
        backup.log.wait_for("Running as primary controller")
        wait_until(lambda: alice.run(f"scontrol release {job.id}").ok, "the backup to answer")
        wait_until_stopped(job)
