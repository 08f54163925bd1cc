"""Budgets with no gate, rules that read them, and the figures after many kills.

The long form of the last test is TOLLGATE_CRASH_JOBS=1000.
"""

import contextlib
import os
import random
import signal
import sqlite3
import time

import pytest

from harness.budgets import Bank, budget_policy, figures, wait_for_figures
from harness.cli import tollgate
from harness.clusters import kept_cluster, mend_what_slurm_forgot, resume_nodes
from harness.gate import STATE, with_gate
from harness.ledgers import JOBCOMP
from harness.policies import install_policy
from harness.random_requests import SEED
from harness.user import assert_refused
from minislurm import Site, paths, run, wait_until

LONG = "exec sleep 600"
POLICY = budget_policy("{when_short: refuse}")
JOBS = int(os.environ.get("TOLLGATE_CRASH_JOBS", 60))


@kept_cluster
def booted(clusters):
    conf = [JOBCOMP, "PartitionName=free Nodes=c[1-2]"]
    cluster = clusters.boot(Site("capella").facts(), POLICY, extra_conf=conf)
    cluster.bank = Bank()
    yield cluster
    cluster.bank.collector.kill()


@pytest.fixture
def bank(booted):
    yield booted.bank
    booted.cancel_all_jobs()
    if paths.POLICY.read_text() != POLICY:
        install_policy(booted, POLICY)


@pytest.mark.core
def test_refuse_counts_each_queued_job_at_once(bank, alice):
    account = bank.new_account(130)
    assert alice.sbatch(f"-A {account} -t2 --test-only").ok
    running, held = alice.submit(f"-A {account} -t1", LONG), alice.submit(f"-A {account} -t1 --hold")
    assert_refused(alice.sbatch(f"-A {account} -t1"), "budget", "10 SU is available")
    running.started()
    run("scancel", held.id)
    wait_for_figures(account, 130, 60)


def test_without_grant_allow_and_wait(booted, bank, alice):
    account = bank.new_account()
    install_policy(booted, budget_policy("{when_short: refuse, without_grant: short}"))
    assert_refused(alice.sbatch(f"-A {account} -t1"), "budget")
    install_policy(booted, budget_policy("{when_short: allow, without_grant: short}"))
    assert alice.sbatch(f"-A {account} -t1").stderr == ""
    install_policy(booted, budget_policy())
    assert "needs the gate" in tollgate("check").stderr and "[budget-plugins]" in tollgate("doctor").stdout
    short = bank.new_account(10)
    assert_refused(alice.sbatch(f"-A {short} -t1"), "budget", "50 SU short")


def test_a_lost_ledger_leaves_the_balances_until_an_admin_acts(booted, bank, alice):
    install_policy(booted, budget_policy("{when_short: refuse}"))
    account = bank.new_account(10)
    ledger = bank.ledger.path

    def wait_for_status(words):
        wait_until(lambda: words in tollgate("status", "--ledger", ledger).stdout, words)
        assert not tollgate("status", "--ledger", ledger).ok

    def wait_for_health():
        wait_until(lambda: tollgate("status", "--ledger", ledger).ok, "a healthy status")

    mistyped = tollgate("collect", "--once", "--ledger", ledger.with_name("typo.db"))
    assert f"They came from {ledger}" in mistyped.stderr and not ledger.with_name("typo.db").exists()
    backup = ledger.rename(ledger.with_name("backup.db"))
    wait_for_status("ledger.db is missing")
    bank.ledger.json("reconcile")
    wait_for_status("it lacks grant")
    assert_refused(alice.sbatch(f"-A {account} -t1"), "budget")
    backup.rename(ledger)
    wait_for_health()
    ledger.unlink()
    wait_for_status("ledger.db is missing")
    bank.ledger.json("collect", "--start-anew")
    wait_until(lambda: alice.sbatch(f"-A {account} -t1 --test-only").ok, "the new balances")
    wait_for_health()


def test_later_runs_do_not_make_up_for_those_that_a_backup_lacks(bank, alice):
    account, other = bank.new_account(1000), bank.new_account(1000)
    ledger = bank.ledger.path

    def run_and_collect(owner):
        job = alice.submit(f"-A {owner} -t1", "sleep 2")
        return wait_until(lambda: bank.ledger.total(job), "the charge")

    backup = sqlite3.connect(":memory:")
    with contextlib.closing(sqlite3.connect(ledger)) as database:
        database.backup(backup)
    left = 1000 - run_and_collect(account)
    wait_until(lambda: f'"entries":{len(bank.ledger.entries())},' in (STATE / "balances-origin.json").read_text(), "it")
    bank.collector.kill()
    with contextlib.closing(sqlite3.connect(ledger)) as database:
        backup.backup(database)
    for segment in (STATE / "journal").glob("runs-*"):
        segment.unlink()
    bank.start_collector()
    run_and_collect(other)
    run_and_collect(other)
    assert "of the entries that were counted" in tollgate("status", "--ledger", ledger).stdout
    assert figures(account)[0] == left
    bank.ledger.json("reconcile")
    wait_until(lambda: tollgate("status", "--ledger", ledger).ok, "a healthy status")
    assert bank.balance(account) == left


def test_a_move_is_dated_by_when_it_happened(bank, alice):
    old, new = bank.new_account(1000), bank.new_account(1000)
    account = bank.new_account(parent=old)
    before = alice.submit(f"-A {account} -t1", LONG)
    before.started()
    run("sacctmgr", "--immediate", "modify", "account", account, "set", f"parent={new}")
    moved = time.time()
    wait_until(lambda: time.time() > moved + 2, "2 s to pass")
    after = alice.submit(f"-A {account} -t1", "sleep 1")
    after.started()
    run("scancel", before.id)
    wait_until(lambda: bank.ledger.entries(before) and bank.ledger.entries(after), "both runs")
    for parent, job in ((old, before), (new, after)):
        wait_for_figures(parent, 1000 - bank.ledger.total(job), 0)
        assert [it["job"] for it in bank.ledger.json("export", f"--under={parent}")["entries"]] == [str(job.id)]


def test_rules_see_the_budget_the_cost_and_the_users_jobs(booted, bank, alice):
    rules = """
  - {id: free, when: has(budget) && job.cost > budget.available, set: {partition: free}}
  - {id: gpus, when: user.running.gpus + user.pending.gpus + job.gpus > 3, refuse: "You have ${user.pending.jobs}."}
  - {id: flood, when: user.submitted_last_minute >= 4, refuse: Slow down.}"""
    account = bank.new_account(100)
    install_policy(booted, budget_policy("{when_short: allow}", rules))
    assert alice.submit(f"-A {account} -t2 --hold").record()["Partition"] == "free"
    assert alice.submit(f"-A {account} -t1 --gres=gpu:1", LONG).started()["Partition"] == "capella"
    alice.submit("-t1 --gres=gpu:1 --array=1-2 --hold")
    assert_refused(alice.sbatch("-t1 --gres=gpu:1"), "gpus")
    # Without the gate, a job that has started counts as pending until the next sweep.
    wait_until(lambda: "You have 3." in alice.sbatch("-t1 --gres=gpu:1").stderr, "three pending jobs")
    alice.submit("-t1 --hold")
    assert_refused(alice.sbatch("-t1"), "flood")


def test_after_kills_the_controller_and_the_ledger_agree(clusters, alice):
    cluster = clusters.boot(with_gate(Site("capella").facts()), budget_policy(), extra_conf=[JOBCOMP])
    bank, chance = Bank(), random.Random(SEED)
    # The first runs out; the others can pay for all of their jobs, but only for some at a time.
    accounts = [bank.new_account(amount) for amount in (60 + JOBS // 10, 600 + 2 * JOBS, 1200 + 2 * JOBS)]
    batches = range(0, JOBS, 25)
    for kills, first in enumerate(batches, 1):
        for number in range(first, min(first + batches.step, JOBS)):
            alice.submit(f"-A {accounts[number % 3]} -t1 -o /dev/null", f"sleep {chance.choice([0.2, 1, 2])}")
        time.sleep(chance.uniform(0, 3))
        if kills % 2:
            bank.collector.kill()
            time.sleep(chance.random())
            bank.start_collector()
        else:
            os.kill(cluster.controller.pid(), signal.SIGKILL)
            cluster.controller.kill()
            cluster.controller.start()
        mend_what_slurm_forgot()

    def has_run_all():
        mend_what_slurm_forgot()
        return not run("squeue", "--noheader", f"--account={','.join(accounts[1:])}").stdout

    wait_until(has_run_all, "the jobs that have funds", 300 + 3 * JOBS, least_pause=1)
    cluster.empty_queue()
    bank.ledger.json("reconcile")
    for account in accounts:
        wait_until(lambda: figures(account) == (bank.balance(account), 0), f"the figures of {account} to agree")
    balances = [bank.balance(account) for account in accounts]
    print(f"{JOBS} jobs, {kills} kills, balances {[str(it) for it in balances]}")
    bank.collector.kill()
    resume_nodes()  # the first account's jobs went on starting until they were cancelled
    assert min(balances) >= 0
