"""With the gate, a job starts only if its account covers it, and users see the figure that is enforced."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from harness.backup import backup_controller
from harness.budgets import Bank, balance_row, budget_policy, figures, wait_for_figures
from harness.cli import tollgate
from harness.clusters import kept_cluster
from harness.gate import STATE, metric, with_gate
from harness.ledgers import JOBCOMP
from harness.passes import next_second, run_marker_job
from harness.policies import install_policy
from harness.user import User, assert_refused
from minislurm import Site, paths, run, submitted_job, wait_until

pytestmark = pytest.mark.core

LONG = "exec sleep 600"
WAITS = "tollgate: waits for funds: "
# Far longer than the 5 s that it takes on an idle machine.
SOON = 20


@kept_cluster
def booted(clusters):
    conf = [JOBCOMP, "PartitionName=free Nodes=c[1-2]"]
    cluster = clusters.boot(with_gate(Site("capella").facts()), budget_policy(), extra_conf=conf)
    cluster.bank = Bank()
    yield cluster
    cluster.bank.collector.kill()


@pytest.fixture
def bank(booted):
    yield booted.bank
    if booted.controller.pid():
        booted.cancel_all_jobs()
        if paths.POLICY.read_text() != budget_policy():
            install_policy(booted, budget_policy())


def queue(*options):
    return run("squeue", "--noheader", "--array", "--format=%T %300r", *options, check=False).stdout


def wait_until_waiting(job, words=""):
    wait_until(lambda: WAITS + words in queue(f"--jobs={job.id}"), f"job {job.id} to wait for funds", SOON)


def wait_for_counts(account, running, waiting):
    def counts():
        text = queue(f"--account={account}")
        return text.count("RUNNING"), text.count(WAITS)

    wait_until(lambda: counts() == (running, waiting), f"{running} jobs to run and {waiting} to wait")


def wait_for_a_release(bank, user):
    """The sweep that releases this job looks at all others too."""
    account = bank.new_account(1)
    marker = user.submit(f"-A {account} -t1")
    wait_until_waiting(marker)
    bank.grant(account, 59)
    marker.started()


def test_a_hold_from_start_to_end_through_a_restart(booted, bank, alice):
    account = bank.new_account(10000)
    first = alice.submit(f"-A {account} -c40 -t2", LONG)
    first.started()
    result = alice.sbatch(f"-A {account} -c34 -t3 --quote", LONG)
    assert f"Account {account} is 920 SU short" in result.stderr and "It waits" in result.stderr
    assert result.stderr.rstrip().endswith(f"quote: account {account} has 5200 SU available")
    second = submitted_job(result)
    alice.submit(f"-A {account} -c2 -t1", LONG).started()
    wait_until_waiting(second, f"account {account} is short")
    assert second.record()["StartTime"] == "Unknown" and "SchedNodeList" not in second.record().text
    first.wait_until_saved()
    booted.controller.restart()
    wait_for_figures(account, 10000, 4920)
    assert not alice.run(f"scontrol release {second.id}").ok
    run("scancel", first.id)
    second.started()
    wait_until(lambda: bank.ledger.total(first), "the charge")
    wait_for_figures(account, 10000 - bank.ledger.total(first), 6240)


def test_of_200_jobs_in_parallel_with_funds_for_5_exactly_5_start(bank, alice):
    account = bank.new_account(5 * 600)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda _: alice.submit(f"-A {account} -t10", LONG), range(200)))
    wait_for_counts(account, 5, 195)
    wait_for_a_release(bank, alice)
    assert queue(f"--account={account}").count("RUNNING") == 5
    bank.grant(account, 600)
    wait_for_counts(account, 6, 194)
    wait_for_a_release(bank, alice)
    assert queue(f"--account={account}").count("RUNNING") == 6


def test_an_array_runs_as_far_as_its_funds_go(bank, alice):
    account = bank.new_account(1000)
    job = alice.submit(f"-A {account} --array=1-10 -t3", LONG)
    wait_for_counts(account, 5, 5)
    assert figures(account) == (1000, 900)
    run("scancel", f"{job.id}_1")
    wait_for_counts(account, 5, 4)


def test_a_heterogeneous_job_is_tested_whole(bank, alice):
    account = bank.new_account(500)
    job = alice.submit(f"-A {account} -c5 -t1 : -A {account} -c4 -t1", LONG)
    wait_until_waiting(job, f"account {account} is short")
    assert "available" not in queue()
    marker = run_marker_job(alice, "-p free")
    wait_until(lambda: bank.ledger.entries(marker), "the marker in the ledger")
    assert figures(account) == (500, 0) and not bank.ledger.entries(job)
    bank.grant(account, 40)
    wait_for_counts(account, 2, 0)


def test_a_job_with_no_time_limit_is_refused_unless_it_is_free(bank, alice):
    account = bank.new_account(1)
    assert_refused(alice.sbatch(f"-A {account} -t0"), "budget", "cost has no bound")
    alice.submit(f"-A {account} -t0 -p capella,free", LONG).started()


def test_a_refund_and_a_new_period_start_a_job(bank, alice):
    account = bank.new_account(60)
    spent = alice.submit(f"-A {account} -t1", "sleep 2")
    wait_until(lambda: bank.ledger.total(spent), "the charge")
    job = alice.submit(f"-A {account} -t1", LONG)
    wait_until_waiting(job)
    bank.ledger.json("refund", f"--job={spent.id}", "--reason=test")
    job.started()
    later = alice.submit(f"-A {account} -t1", LONG)
    begins = (datetime.now(timezone.utc) + timedelta(seconds=5)).isoformat(timespec="seconds")
    bank.grant(account, 60, f"--from={begins}")
    wait_until(lambda: balance_row(account)["upcoming"] or figures(account)[0] == 120, "the grant")
    bank.collector.kill()
    try:
        assert later.started()["StartTime"] >= begins[:19]
    finally:
        bank.start_collector()


def test_someone_elses_hold_is_never_released(bank, alice):
    account = bank.new_account(1)
    by_owner, by_admin, from_start = (alice.submit(f"-A {account} -t1 {hold}") for hold in ("", "", "--hold"))
    wait_until_waiting(by_owner)
    wait_until_waiting(by_admin)
    assert alice.run(f"scontrol hold {by_owner.id}").ok
    run("scontrol", "hold", by_admin.id)
    bank.grant(account, 1000)
    wait_for_figures(account, 1001, 0)
    wait_for_a_release(bank, alice)
    assert [job.record()["Reason"] for job in (by_owner, by_admin, from_start)] == [
        "JobHeldUser",
        "JobHeldAdmin",
        "JobHeldUser",
    ]


def test_a_longer_time_limit_a_resize_and_a_requeue(booted, bank, alice):
    account = bank.new_account(1000)
    job = alice.submit(f"-A {account} -N2 -t4 --requeue", LONG)
    job.started()
    run("scontrol", "update", f"JobId={job.id}", "TimeLimit=10")
    wait_for_figures(account, 1000, 1200)
    next_second()
    run("scontrol", "update", f"JobId={job.id}", "NumNodes=1")
    charged = wait_until(lambda: bank.ledger.total(job), "the first run")
    wait_for_figures(account, 1000 - charged, 600 - charged / 2)
    run("scontrol", "requeue", job.id)
    wait_until(lambda: len(bank.ledger.entries(job)) == 2, "the second run")
    wait_for_figures(account, 1000 - bank.ledger.total(job), 0)
    wait_until_waiting(job)
    booted.wait_for_idle_nodes()
    next_second()  # slurmd refuses a start in the second in which it ended the last run
    assert alice.update(job, "TimeLimit=2 StartTime=now").ok
    wait_for_counts(account, 1, 0)


def test_backfill_holds_the_limit_that_was_asked(bank, alice):
    account = bank.new_account(500)
    job = alice.submit(f"-A {account} -t10 --time-min=1 --begin=now+2", LONG)
    wait_until_waiting(job, f"account {account} is short")


def test_a_stopped_collector_makes_no_budget_wrong(booted, bank, alice):
    account = bank.new_account(100)
    bank.collector.kill()
    job = alice.submit(f"-A {account} -t1", "sleep 2")
    balance, _ = wait_until(lambda: (now := figures(account))[0] < 100 and now, "the charge")
    line = ["transfer", "--ledger", bank.ledger.path, f"--account={account}", "--to-account=physics", "--reason=test"]
    assert "neither used nor held" in tollgate(*line, "--amount=100").stderr
    os.kill(booted.controller.pid(), signal.SIGKILL)
    booted.controller.kill()
    booted.controller.start()
    wait_until(lambda: (figures(account) or [0])[0] == balance, "the same balance")
    bank.start_collector()
    assert wait_until(lambda: bank.ledger.total(job), "the charge") == 100 - balance
    booted.controller.reconfigure()
    wait_until(lambda: (figures(account) or [0])[0] == balance, "the same balance")


def test_parents_shares_and_what_each_user_may_see(bank, alice):
    parent = bank.new_account(100, users="carol")
    account = bank.new_account(1000, users="alice,bob", parent=parent)
    bank.grant(account, "5%", "--user=bob")
    wait_until(lambda: "share" in balance_row(account, "bob")["limited_by"], "the share")
    wait_until_waiting(alice.submit(f"-A {account} -t2"), f"account {parent} is short")
    wait_until_waiting(User("bob").submit(f"-A {account} -t1"), f"bob's share of {account} is short")
    job = alice.submit(f"-A {account} -t1", "sleep 1")
    wait_until(lambda: bank.ledger.total(job), "the charge")
    own = json.loads(alice.run("tollgate balance --json").stdout)
    assert own["charges"][0]["job"] == job.id and parent not in [row["account"] for row in own["rows"]]
    assert f"account {parent} allows" in alice.run("tollgate balance").stdout
    header, row = (
        line.split() for line in User("bob").run(f"tollgate balance --account={account}").stdout.split("\n")[:2]
    )
    assert (header[:3], row[:3]) == (["account", "spendable", "granted"], [account, "50.00", "1,000.00"])
    assert job.id not in [
        it["job"] for it in json.loads(alice.run("tollgate balance --json --account=physics").stdout)["charges"]
    ]
    assert "You are in no account" in tollgate("balance", user="nobody").stdout
    assert "members" not in balance_row(account, "alice") and balance_row(account, "carol") is None
    assert "available" not in User("carol").sbatch(f"-A {account} -t60 --quote").stderr
    run("sacctmgr", "--immediate", "add", "coordinator", f"account={account}", "names=bob")
    members = wait_until(lambda: balance_row(account, "bob").get("members"), "the members")
    assert [member["user"] for member in members] == ["alice", "bob"]
    wait_until(
        lambda: f'budget_granted{{account="{account}",unit="SU"}} 1000' in tollgate("status", "--metrics").stdout,
        "metrics",
    )


def test_a_new_account_is_under_its_parents_ceiling_at_once(bank, alice):
    parent = bank.new_account(100, users="carol")
    account = bank.new_account(parent=parent)
    wait_until_waiting(alice.submit(f"-A {account} -t2"), f"account {parent} is short")


def test_an_operators_priority_outlasts_a_wait(bank, alice):
    account = bank.new_account(60)
    job = alice.submit(f"-A {account} -t1 --begin=now+600")
    run("scontrol", "update", f"JobId={job.id}", "Priority=4242")
    other = alice.submit(f"-A {account} -t1", LONG)
    wait_until_waiting(job)
    bank.grant(account, 100)
    wait_until(lambda: job.record()["Priority"] == "4242", "the priority")
    other.started()


def test_a_transfer_leaves_held_funds_alone(bank, alice):
    account, other = bank.new_account(1300), bank.new_account()
    alice.submit(f"-A {account} -t5", LONG).started()
    line = ["transfer", "--ledger", bank.ledger.path, f"--account={account}", f"--to-account={other}", "--reason=test"]
    assert "has only 1000 SU" in tollgate(*line, "--amount=1001").stderr
    assert tollgate(*line, "--amount=1000").ok
    wait_for_figures(account, 300, 300)
    wait_for_figures(other, 1000, 0)


def test_refuse_counts_queued_jobs_with_no_race(booted, bank, alice):
    install_policy(booted, budget_policy("{when_short: refuse}"))
    account = bank.new_account(300)
    assert alice.sbatch(f"-A {account} -t5 --test-only").ok
    assert_refused(alice.sbatch(f"-A {account} -t1 --array=1-6"), "budget", "60 SU short")
    with ThreadPoolExecutor(16) as pool:
        accepted = [it for it in pool.map(lambda _: alice.sbatch(f"-A {account} -t1 --hold"), range(40)) if it.ok]
    assert len(accepted) == 5
    assert_refused(alice.update(submitted_job(accepted[0]), "NumCPUs=2 NumTasks=2"), "budget")
    wait_for_figures(account, 300, 300)
    run("scancel", submitted_job(accepted.pop()).id)
    wait_for_figures(account, 300, 240)
    alice.run(f"scontrol update JobId={','.join(submitted_job(it).id for it in accepted)} NumCPUs=2 NumTasks=2")
    assert [submitted_job(it).record()["NumTasks"] for it in accepted].count("2") == 1


def test_with_damaged_balances_the_last_good_ones_stand_and_with_none_jobs_wait(booted, bank, alice):
    account = bank.new_account(1)
    job = alice.submit(f"-A {account} -t1", LONG)
    wait_until_waiting(job)
    bank.collector.kill()
    (STATE / "balances.jsonl").write_text("damaged")
    job.wait_until_saved()
    booted.controller.restart()
    wait_for_figures(account, 1, 0)
    wait_until(lambda: "the last good ones stand" in tollgate("status").stdout, "the status")

    (STATE / "last-good-balances.jsonl").unlink()
    booted.controller.restart()
    unbudgeted = alice.submit("-t1", LONG)
    for waiting in (job, unbudgeted):
        wait_until_waiting(waiting, "the balances are not known yet")
    wait_until(lambda: "no job that costs anything can start" in tollgate("status").stdout, "the status")
    assert "no job that costs anything can start" in tollgate("doctor").stdout
    wait_until(lambda: "tollgate_balances_ok 0" in tollgate("status", "--metrics").stdout, "the metric")
    bank.start_collector()
    wait_until(lambda: metric("balances_ok") == 1, "the metric")
    unbudgeted.started()
    wait_until_waiting(job, f"account {account} is short")


def test_a_job_that_waits_is_released_when_budgets_go(booted, bank, alice):
    job = alice.submit(f"-A {bank.new_account(1)} -t1", LONG)
    wait_until_waiting(job)
    install_policy(booted, "version: 1\n")
    job.started()


def test_a_backup_has_the_same_figures(booted, bank, alice):
    account = bank.new_account(100)
    with backup_controller(booted) as backup:
        first = alice.submit(f"-A {account} -t1", LONG)
        first.started()
        job = alice.submit(f"-A {account} -t1", LONG)
        wait_until_waiting(job)
        first.wait_until_saved()
        os.kill(booted.controller.pid(), signal.SIGKILL)
        backup.log.wait_for("Running as primary controller")
        wait_until(lambda: figures(account) == (100, 60), "the backup's figures")
        bank.grant(account, 20)
        job.started()
