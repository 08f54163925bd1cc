"""What users of slurmrestd, scrontab and Open OnDemand are told, and how they look up the rest."""

import json
import shutil
import time
from pathlib import Path

import pytest

from harness.budgets import Bank, balance_row, budget_policy
from harness.cli import tollgate
from harness.clusters import kept_cluster
from harness.ledgers import JOBCOMP
from harness.reader import Reader
from harness.rest import submit_by_rest
from minislurm import Site, run, wait_until

RULES = "[{id: walltime, default: {time: 8m}, limit: {time: 1h}}, {id: watched, mode: audit, limit: {time: 1m}}]"
CAUSE = "[walltime] refusal: --time=02:00:00 is over the limit of 1h"


@kept_cluster
def bank(clusters):
    conf = [JOBCOMP, "PartitionName=free Nodes=c[1-2]", "ScronParameters=enable"]
    clusters.boot(Site("capella").facts(), budget_policy("{when_short: refuse}", RULES), extra_conf=conf)
    bank = Bank()
    yield bank
    bank.collector.kill()


pytestmark = pytest.mark.usefixtures("bank")


def why_once_logged(user, word):
    """What the user is shown, once that has the word."""
    return wait_until(lambda: word in (shown := tollgate("why", f"--user={user}").stdout) and shown, word)


def test_a_job_through_slurmrestd_is_rewritten():
    answer = submit_by_rest("alice", name="rewritten", hold=True, script="#!/bin/sh\n#SBATCH --max-cost=0 -t1\ntrue")
    assert answer["errors"] == []
    assert "TimeLimit=00:08:00" in run("scontrol", "show", "job", answer["job_id"]).stdout
    assert "[walltime] rewrite: time=8m" in tollgate("why", answer["job_id"], user="alice").stdout


def test_a_refusal_through_slurmrestd_is_looked_up():
    answer = submit_by_rest("alice", name="too-long", time_limit=120)
    assert answer["errors"] and "walltime" not in json.dumps(answer)
    assert CAUSE in why_once_logged("alice", "too-long").split("too-long")[1]


def test_a_refusal_through_scrontab_is_looked_up():
    entry = "#SCRON --time=120 --job-name=nightly\n0 0 1 1 * true\n"
    result = run("scrontab", "-", user="bob", stdin=entry, check=False)
    assert not result.ok and "walltime" not in result.stdout + result.stderr
    assert CAUSE in why_once_logged("bob", "nightly").split("nightly")[1]


def test_a_job_that_slurm_refuses_is_not_called_accepted():
    assert submit_by_rest("carol", name="no-such-licence", licenses="nothing")["errors"]
    shown = why_once_logged("carol", "no-such-licence")
    assert "Slurm itself refused it" in shown and "submit passed on to Slurm" in shown
    assert "accepted" not in shown + tollgate("log", "--user=carol").stdout


def test_ondemands_balance_file_has_what_the_user_can_spend(bank):
    account = bank.new_account(1000, users="alice,bob")
    bank.grant(account, "400/7", "--user=alice")
    wait_until(lambda: "share" in balance_row(account, "alice")["limited_by"], "the share")
    Reader().follow("docs/portals.md", __file__)
    for user, value in (("alice", 57), ("bob", 1000)):
        run(shutil.which("ood-balance"), "--user", user)
        path = Path(f"/home/{user}/.ood-balance.json")
        written = json.loads(path.read_text())
        assert written["balances"] == [{"user": user, "project": account, "value": value}]
        assert written["config"]["unit"] == "SU" and 0 < written["timestamp"] <= time.time()
        assert path.owner() == user
