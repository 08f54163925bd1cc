"""A controller that is upgraded, and finds the state folder of an earlier release."""

import json
import shutil

import pytest

from harness.cli import tollgate
from harness.decisions import wait_for_decisions
from harness.ledgers import JOBCOMP, Ledger
from harness.policies import assert_time_limit
from harness.released import WITH_BUDGETS, assert_keeps, for_each_release
from harness.user import User, assert_refused
from minislurm import load_facts, paths, run, wait_until

pytestmark = pytest.mark.core


@pytest.fixture
def folder(clusters, release):
    """The release's state folder, under a controller whose own policy is broken."""
    facts = load_facts(release.folder / "policy/cluster.yaml")
    cluster = clusters.boot(facts, "version: 1\nrules: [", extra_conf=[JOBCOMP])
    folder = paths.STATE / "tollgate"
    cluster.controller.stop()
    shutil.rmtree(folder)
    shutil.copytree(release.folder / "state", folder)
    run("chown", "-R", "slurm:", folder)
    run("chmod", "-R", "go-w", folder)
    cluster.controller.start()
    return folder


@for_each_release()
def test_its_last_good_policy_is_in_force_and_its_journal_is_collected(release, folder, alice):
    assert_time_limit(alice, 12)
    assert_refused(User("carol").sbatch("--hold"), "blocked")

    def loaded():
        return json.loads((folder / "status.json").read_text())["loaded"]

    wait_until(lambda: loaded()["from_saved_copy"], "a new status")
    wait_until(lambda: "blocked" in tollgate("history", loaded()["hash"]).stdout, "the history to have it")

    earlier = release.decisions()
    logged = wait_for_decisions(len(earlier) + 1)
    assert [{key: new[key] for key in old} for old, new in zip(earlier, logged)] == earlier

    ledger = Ledger()
    policy = shutil.copytree(release.folder / "policy", ledger.path.parent / "policy") / "policy.yaml"
    run(
        "tollgate", "collect", "--start-anew", "--ledger", ledger.path, user="slurm"
    )  # the release's ledger is not here
    ledger.json("collect", "--once", "--policy", policy)
    saved = release.json("outputs/collected.json")["entries"]
    for entry in saved:
        if entry["gpu_type"] == "h100_1g.12gb" and entry.get("gpu_hours"):  # a slice counts by its share
            entry["gpu_hours"] = round(entry["gpu_hours"] / 7, 6)
    assert_keeps(saved, ledger.entries(), ["recorded"])


@for_each_release(WITH_BUDGETS)
def test_its_balances_are_enforced_with_the_run_that_no_collector_has_seen(release, folder):
    printed = wait_until(lambda: (result := tollgate("balance", "--json")).ok and result.stdout, "the balances")
    assert_keeps(release.json("outputs/controller-balance.json")["rows"], json.loads(printed)["rows"], ["runs_out"])
    job = User("bob").submit("--gres=gpu:4 --time=12:00:00")
    reason = ["squeue", "--noheader", "--format=%200r", f"--jobs={job.id}"]
    wait_until(lambda: "waits for funds: account chemistry" in run(*reason).stdout, "the job to wait")


@for_each_release(WITH_BUDGETS)
def test_an_earlier_policy_of_its_history_can_be_put_back(release, folder, alice):
    earliest = release.json("outputs/history.json")["policies"][-1]
    result = tollgate("rollback", "--force", earliest["hash"])  # which keeps the log for less long
    assert result.ok, str(result)
    assert_time_limit(alice, 24)
