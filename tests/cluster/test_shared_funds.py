"""Three clusters spend the same awards, through one ledger."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from harness.centre import booted_centre
from harness.clusters import kept_cluster
from minislurm import paths, postgres, run, wait_until

A_MINUTE = "--time=1"  # holds 60


@kept_cluster
def booted(clusters):
    with booted_centre(clusters, ["beta", "gamma"]) as centre:
        yield centre


@pytest.fixture
def centre(booted):
    yield booted
    for member in booted.members:
        if member.controller.pid():
            member.cancel_all()


def submit_everywhere(centre, options, user="alice"):
    """Four jobs to each cluster, all at once."""
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda member: member.submit(f"{A_MINUTE} {options}", user), centre.members * 4))


def assert_exactly_five_start(centre, account):
    def waiting(member):
        return member.run("squeue --noheader --states=PD --format=%r").stdout.count("is short")

    def is_settled():
        assert centre.count("R") <= 5
        return centre.count("R") == 5 and sum(map(waiting, centre.members)) == 7

    wait_until(is_settled, "five jobs to run and seven to wait")
    for member in centre.members:
        wait_until(lambda it=member: it.figures(account)[1] == 300, f"{member.name} to know all holds")
    assert centre.count("R") == 5


def test_of_twelve_jobs_with_funds_for_five_exactly_five_start(centre):
    account = centre.new_account(330)
    submit_everywhere(centre, f"--account={account}")
    assert_exactly_five_start(centre, account)
    running = {it.name: str(60 * len(it.jobs("R"))) for it in centre.members if it.jobs("R")}
    for member in centre.members:
        assert member.balance_row(account)["held_on"] == running


def test_a_grant_that_wakes_jobs_on_all_clusters_starts_five(centre):
    account = centre.new_account(1)
    submit_everywhere(centre, f"--account={account}")
    assert centre.count("R") == 0
    centre.grant(account, 329)
    assert_exactly_five_start(centre, account)


def test_a_parents_ceiling_holds_over_all_clusters(centre):
    parent = centre.new_account(330)
    child = centre.new_account(10000, parent=parent)
    wait_until(lambda: all(it.balance_row(child).get("spendable") == "330" for it in centre.members), "the tree")
    submit_everywhere(centre, f"--account={child}")
    assert_exactly_five_start(centre, parent)


def test_a_users_share_holds_over_all_clusters(centre):
    account = centre.new_account()
    centre.first.run(f"tollgate grant --account={account} --user=bob --amount=330 --reason=test")
    centre.grant(account, 10000)
    submit_everywhere(centre, f"--account={account}", "bob")
    assert_exactly_five_start(centre, account)


def test_a_job_that_needs_nearly_all_gets_it_from_the_idle_clusters(centre):
    account = centre.new_account(1000)
    for member in centre.members:
        began = time.monotonic()
        job = member.submit(f"--account={account} --time=16")
        wait_until(lambda it=member, job=job: job in it.jobs("R"), "the job to start")
        print(f"{member.name}: it started after {time.monotonic() - began:.1f} s")
        member.cancel_all()


@pytest.mark.parametrize("fault", ["stop", "kill", "cut off"])
def test_jobs_go_on_while_the_database_is_away_and_each_is_charged_once(centre, fault):
    account, beta = centre.new_account(1000), centre.members[1]
    warm_up = beta.submit(f"--account={account} {A_MINUTE}", script="true")
    wait_until(lambda: warm_up in [entry["job"] for entry in centre.entries()], "the first charge")
    with postgres().frozen() if fault == "cut off" else postgres().down(is_killed=fault == "kill"):
        job = beta.submit(f"--account={account} {A_MINUTE}", script="sleep 1")
        large = beta.submit(f"--account={account} --time=15", script="true")
        wait_until(lambda: beta.jobs("PD,R,CG") == [large], "the small job to end")
        wait_until(lambda: "since 20" in str(beta.json("status")["collector"]["problems"]), "status")
        assert beta.jobs("PD") == [large]
    wait_until(lambda: large in [entry["job"] for entry in centre.entries()], "the large job's charge")
    entries = [entry for entry in centre.entries() if entry["account"] == account]
    assert [entry["job"] for entry in entries] == [warm_up, job, large]
    left = 1000 - sum(Fraction(entry["exact"]) for entry in entries)
    wait_until(lambda: all(it.figures(account) == (left, 0) for it in centre.members), "the same balance everywhere")


def test_what_a_dead_cluster_has_is_taken_back_and_a_month_waits_for_it(centre, spoils_cluster):
    account, (alpha, _, gamma) = centre.new_account(1000), centre.members
    held = gamma.submit(f"--account={account} --time=5")
    wait_until(lambda: alpha.figures(account) == (1000, 300), "the hold")
    gamma.collector.kill()
    job = alpha.submit(f"--account={account} --time=16")
    postgres().sql("UPDATE clusters SET reported = 1700000000 WHERE name = 'gamma'", centre.ledger)
    refused = alpha.run("tollgate close 2024-01", check=False)
    assert not refused.ok and "gamma" in refused.stderr, str(refused)
    refused = alpha.run("tollgate clusters --take-back gamma", check=False)
    assert not refused.ok and "--force" in refused.stderr and alpha.jobs("PD") == [job], str(refused)
    alpha.run("tollgate clusters --take-back gamma --force")
    wait_until(lambda: alpha.jobs("R") == [job], "the job to start")
    gamma.start_collector()
    wait_until(lambda: centre.states()["gamma"] == "sharing" and alpha.figures(account)[1] == 1260, "gamma's return")
    assert gamma.jobs("R") == [held]


def test_a_second_cluster_with_the_same_name_is_refused(centre, spoils_cluster):
    beta = centre.members[1]
    beta.collector.kill()
    (paths.BOOT / "beta/state/tollgate/installation.json").unlink()
    result = beta.run("tollgate collect --once", "slurm", check=False)
    assert not result.ok and "another cluster" in result.stderr, str(result)


def test_a_user_whose_login_is_for_another_database_asks_the_controller(centre):
    result = centre.first.run("PGPORT=1 tollgate report", user="alice")
    assert "only your own runs" in result.stderr


def test_in_a_federation_balance_answers_for_the_local_cluster_and_doctor_names_who_is_apart(centre, spoils_cluster):
    alpha, beta, gamma = centre.members
    account = centre.new_account(1000)
    gamma.collector.kill()
    alpha.run("tollgate clusters --take-back gamma --force")
    centre.members.remove(gamma)
    centre.grant(account, 500)
    run("sacctmgr", "--immediate", "add", "federation", "all", "clusters=alpha,beta,gamma")
    wait_until(lambda: beta.run("scontrol show federation").stdout.count("PersistConnSend/Recv:Yes") == 2, "siblings")
    for member, granted in ((alpha, "1500"), (gamma, "1000")):
        assert [member.balance_row(account)["granted"] for _ in range(10)] == [granted] * 10
    (fault,) = [it for it in alpha.json("doctor")["findings"] if it["id"] == "shared-ledger"]
    assert "gamma" in str(fault) and "beta" not in str(fault)

    hung = beta.controller.pid()
    os.kill(hung, signal.SIGSTOP)
    try:
        assert "only your own runs" in alpha.run("timeout 40 tollgate report", user="alice").stderr
    finally:
        os.kill(hung, signal.SIGCONT)
