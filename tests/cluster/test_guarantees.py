"""Limits and budgets hold against backfill, preemption, reservations and Slurm's own changes to a waiting job."""

import json
from pathlib import Path

import pytest

from harness.budgets import Bank, budget_policy, wait_for_figures
from harness.cli import tollgate
from harness.clusters import kept_cluster
from harness.ledgers import JOBCOMP
from harness.passes import run_marker_job
from harness.workload import dynamic_node
from minislurm import Job, paths, run, wait_until

LONG = "exec sleep 600"
WAITS = "tollgate: waits for funds"
QOS = ["normal", "urgent", "noreserve", "accruing", "doomed", "lifted"]
FACTS = {
    "name": "testbed",
    "version": 1,
    "settings": {"gate": True, "def_mem_per_cpu": "10M"},
    "nodes": [
        {"names": "n[1-2]", "sockets": 1, "cores_per_socket": 16, "memory": "8G"},
        {"names": "d1", "sockets": 1, "cores_per_socket": 2, "memory": "8G", "features": ["dynamic"]},
    ],
    "partitions": [
        {"name": "main", "nodes": "n[1-2]", "max_time": "1h", "default": True},
        {"name": "tiny", "nodes": "n[1-2]", "max_time": "30m"},
        {"name": "long", "nodes": "n[1-2]", "default_time": "30m", "max_time": "7d"},
        {"name": "free", "nodes": "n[1-2]", "max_time": "1h"},
    ],
    "qos": QOS,
    "users": [{"name": name, "accounts": ["staff"], "default_qos": "normal"} for name in ("alice", "bob")],
}
PROLOG = Path("/tmp/prolog.sh")
CONF = [
    JOBCOMP,
    "PreemptType=preempt/qos",
    "PreemptMode=CANCEL",
    "PriorityWeightAge=1000",
    f"PrologSlurmctld={PROLOG}",
    "MaxNodeCount=8",
    "NodeSet=joined Feature=dynamic",
    "PartitionName=dynamic Nodes=joined MaxTime=60",
]
RULES = """
  - {id: time, when: 'user.name != "root"', limit: {time: 1h}}
  - {id: cpus, when: 'has(job.comment) && !has(job.reservation)', limit: {cpus: 8}}"""


@kept_cluster
def booted(clusters):
    mark = paths.BOOT / "in-prolog"
    PROLOG.write_text(
        f'#!/bin/sh\n[ "$SLURM_JOB_NAME" != slow ] || {{ >{mark}; while [ -e {mark} ]; do /bin/sleep 0.1; done; }}\n'
    )
    PROLOG.chmod(0o755)
    cluster = clusters.boot(FACTS, budget_policy(rules=RULES), extra_conf=CONF)
    for qos, setting in [
        ("urgent", "Preempt=normal"),
        ("noreserve", "Flags=NoReserve"),
        ("accruing", "MaxJobsAccruePerUser=1"),
    ]:
        run("sacctmgr", "--immediate", "modify", "qos", qos, "set", setting)
    cluster.bank = Bank()
    yield cluster
    cluster.bank.collector.kill()


@pytest.fixture
def bank(booted):
    yield booted.bank
    booted.empty_queue()


def queue(columns, *options):
    return run("squeue", "--noheader", "--array", f"--format={columns}", *options).stdout.splitlines()


def wait_for_counts(account, running, waiting):
    def counts():
        lines = queue("%T %300r", f"--account={account}")
        return sum("RUNNING" in line for line in lines), sum(WAITS in line for line in lines)

    wait_until(lambda: counts() == (running, waiting), f"{running} jobs to run and {waiting} to wait")


def leave_only_backfill():
    """A job that must wait a week for n2 is at the head of each partition's queue."""
    run("sbatch", "-plong", "-wn2", "--exclusive", "-t7-0", "-o/dev/null", f"--wrap={LONG}")
    wait_until(lambda: queue("%T") == ["RUNNING"], "n2 to be taken")
    for partition in ("main", "tiny", "long"):
        run("sbatch", f"-p{partition}", "-N2", "--exclusive", "-t1", "--priority=100000", "--wrap=true")


def test_backfill_gives_no_job_the_max_time_of_its_second_partition(bank, alice):
    account = bank.new_account(7200)
    leave_only_backfill()
    job = alice.submit(f"-A {account} -p tiny,long --max-cost=1800", LONG)
    job.started()
    wait_for_figures(account, 7200, 1800)
    assert job.record().minutes == 30 and "Backfill" in job.record().text


@pytest.mark.parametrize("options", ["-q noreserve", "-t60 --time-min=1"])
def test_backfill_starts_as_many_jobs_as_their_real_limit_allows(bank, alice, options):
    account = bank.new_account(3600)
    leave_only_backfill()
    for _ in range(5):
        alice.submit(f"-A {account} {options}", LONG)
    wait_for_counts(account, 1, 4)
    started = Job(*queue("%i", f"--account={account}", "--states=R")).record()
    assert "Backfill" in started.text
    wait_for_figures(account, 3600, 60 * started.minutes)  # before 25.05, Slurm gives it only its --time-min


def test_the_rest_of_an_array_keeps_its_limit(bank, alice):
    account = bank.new_account(3600)
    leave_only_backfill()
    alice.submit(f"-A {account} --array=1-4 -t60 --time-min=10", LONG)
    wait_for_counts(account, 1, 3)
    assert queue("%l", f"--account={account}", "--states=PD") == ["1:00:00"] * 3


def test_a_job_is_not_given_the_time_that_its_qos_gained_while_it_waited(bank, alice):
    job = alice.submit("--hold -p tiny,main -q lifted", LONG)
    run("sacctmgr", "--immediate", "modify", "qos", "lifted", "set", "MaxWall=7-0", "Flags=PartitionTimeLimit")
    wait_until(lambda: not alice.sbatch("--test-only -q lifted").ok, "the controller to know the QOS")
    alice.release(job)
    wait_until(lambda: "[time]" in queue("%300r", f"--jobs={job.id}")[0], "the gate to stop it")


def test_max_cost_holds_when_over_time_limit_rises(bank, alice):
    job = alice.submit("--hold -p tiny -t1 --max-cost=60", LONG)
    run("scontrol", "update", "PartitionName=tiny", "OverTimeLimit=60")
    try:
        alice.release(job)
        wait_until(lambda: "[max-cost]" in queue("%300r", f"--jobs={job.id}")[0], "the gate to stop it")
    finally:
        run("scontrol", "update", "PartitionName=tiny", "OverTimeLimit=0")


def test_funds_are_tested_on_a_node_that_joined_after_the_quote(bank, alice):
    account = bank.new_account(120)
    run("sbatch", "-pdynamic", "--exclusive", "-t60", "-o/dev/null", f"--wrap={LONG}")
    wait_until(lambda: queue("%T") == ["RUNNING"], "d1 to be taken")
    alice.submit(f"-A {account} -p dynamic --exclusive -t1", LONG)
    with dynamic_node("d2", 64):
        wait_for_counts(account, 0, 1)
        wait_for_figures(account, 120, 0)


def test_a_job_that_waited_past_its_reservation_does_not_run_outside_it(bank, alice):
    account = bank.new_account(1)
    run("scontrol", "create", "reservation=course", "Nodes=n1", "Users=alice", "StartTime=now", "Duration=10")
    job = alice.submit(f"-A {account} --reservation=course --comment=large -c16 -t1", LONG)
    wait_for_counts(account, 0, 1)
    run("scontrol", "update", "reservation=course", "EndTime=now+1")
    wait_until(lambda: "Reservation=" not in job.record().text, "Slurm to take the reservation from the job", 120)
    bank.grant(account, 10000)
    wait_until(lambda: "[cpus]" in queue("%300r", f"--jobs={job.id}")[0], "the gate to stop it")


def test_one_victim_is_preempted_where_one_job_has_funds(bank, alice):
    account = bank.new_account(8 * 60)
    for _ in range(4):
        alice.submit("-A staff -c8 -t60", LONG)
    wait_for_counts("staff", 4, 0)
    for _ in range(4):
        alice.submit(f"-A {account} -q urgent -c8 -t1", LONG)
    wait_for_counts(account, 1, 3)
    assert len(queue("%i", "--account=staff", "--states=R")) == 3


def test_a_job_whose_qos_was_deleted_is_still_released(bank, alice):
    account = bank.new_account(1)
    job = alice.submit(f"-A {account} -q doomed -t1", LONG)
    wait_for_counts(account, 0, 1)
    run("sacctmgr", "--immediate", "delete", "qos", "doomed", check=False)
    run("scontrol", "update", f"JobId={job.id}", "QOS=normal")
    bank.grant(account, 59)
    job.started()


def test_a_job_that_is_requeued_during_the_controllers_prolog_is_still_released(bank, alice):
    account = bank.new_account(1000)
    job = alice.submit(f"-A {account} -t10 --requeue --job-name=slow", LONG)
    wait_until((paths.BOOT / "in-prolog").exists, "the prolog")
    run("scontrol", "requeue", job.id)
    other = alice.submit(f"-A {account} -t10", LONG)
    wait_for_counts(account, 1, 1)
    (paths.BOOT / "in-prolog").unlink()
    run_marker_job(alice, "-A staff")
    run("scontrol", "update", f"JobId={job.id}", "Name=quick", "StartTime=now")
    run("scancel", other.id)
    wait_until(lambda: queue("%T", f"--jobs={job.id}") == ["RUNNING"], "the job to start again")


def test_a_waiting_job_gives_up_its_slot_for_age(bank, alice):
    account = bank.new_account(1)
    waiting = alice.submit(f"-A {account} -q accruing -t1")
    wait_for_counts(account, 0, 1)
    leave = alice.submit("-A staff -N2 --exclusive -t60", LONG)
    leave.started()
    funded = alice.submit("-A staff -q accruing -t1")
    wait_until(lambda: funded.record()["AccrueTime"] != "Unknown", "the funded job to gain age")
    assert waiting.record()["AccrueTime"] == "Unknown"


def test_an_operators_priority_outlasts_a_reconfigure(booted, bank, alice):
    account = bank.new_account(60)
    job = alice.submit(f"-A {account} -t1 --begin=now+600")
    run("scontrol", "update", f"JobId={job.id}", "Priority=4242")
    alice.submit(f"-A {account} -t1", LONG)
    wait_for_counts(account, 1, 1)
    job.wait_until_saved()
    booted.controller.reconfigure()
    bank.grant(account, 100)
    wait_until(lambda: job.record()["Priority"] == "4242", "the priority")


def test_doctor_lists_the_jobs_that_are_left_when_the_plugins_go(booted, spoils_cluster, bank, alice):
    account = bank.new_account(1)
    jobs = [alice.submit(f"-A {account} -t1 {options}", LONG) for options in ("", "--array=1-2")]
    owners = alice.submit(f"-A {account} -t1 --hold")
    wait_for_counts(account, 0, 3)
    wait_until(lambda: "3 jobs for funds" in tollgate("status").stdout, "the count")
    owners.wait_until_saved()
    conf = paths.CONFIG / "slurm.conf"
    conf.write_text("".join(line for line in conf.read_text().splitlines(keepends=True) if "tollgate" not in line))
    booted.controller.restart()
    (finding,) = [
        it for it in json.loads(tollgate("doctor", "--json").stdout)["findings"] if it["id"] == "stranded-jobs"
    ]
    run(*finding["fix"].split())
    for job in jobs:
        job.started()
    run_marker_job(alice, "-A staff")
    assert owners.record()["Reason"] == "JobHeldUser"
