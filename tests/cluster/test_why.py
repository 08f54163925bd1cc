"""`why` and `log` on a running controller, and what outlasts a flood or a reconfigure."""

import json

import pytest

from harness.cli import tollgate
from harness.clusters import kept_cluster
from harness.decisions import decisions, wait_for_decisions, why
from harness.gate import STATE, metric, wait_for_metric, with_gate
from harness.policies import install_policy
from harness.tools import flood
from harness.user import User
from minislurm import Site, run, wait_until

pytestmark = pytest.mark.core

POLICY = """\
version: 1
site: Testbed
rules:
  - id: route
    match: {name: small}
    default: {partition: capella-interactive}
  - id: walltime
    default: {time: 8h}
    limit: {time: 24h}
    except: [{user: carol, reason: benchmarks}]
  - id: watched
    mode: audit
    limit: {time: 1h}
"""


def option(decision, name):
    return next(word.split("=")[1] for word in decision["command"] if word.startswith(f"--{name}="))


def submissions(history):
    return [decision for decision in history["decisions"] if decision["hook"] == "submit"]


class TestWithoutTheGate:
    @pytest.fixture(autouse=True)
    def cluster(self, capella_under):
        return capella_under(POLICY)

    def test_the_owner_and_admins_see_the_request_and_its_rewrites_and_no_one_else_does(self, alice):
        job = alice.submit("--hold --job-name=small --export=ALL,TOKEN=secret", script="echo secret")
        assert alice.update(job, "JobName=renamed Partition=capella").ok
        assert not alice.update(job, "TimeLimit=2-0").ok

        history = why(job.id)
        submitted, renamed, refused = history["decisions"]
        assert (history["match"], option(submitted, "job-name")) == ("likely", "small")
        assert [note["rule"] for note in submitted["rewrites"]] == ["route", "walltime"]
        assert submitted["policy"] == json.loads((STATE / "status.json").read_text())["loaded"]["hash"]
        assert renamed["command"] == ["scontrol", "update", f"JobId={job.id}", "Partition=capella", "JobName=renamed"]
        assert (refused["verdict"], refused["findings"][0]["rule"]) == ("refuse", "walltime")
        assert "secret" not in (STATE / "decisions.jsonl").read_text()

        assert submitted["findings"] == []
        for admin in ("root", "operator1"):
            assert [found["rule"] for found in why(job.id, admin)["decisions"][0]["findings"]] == ["watched"]
        other = tollgate("why", job.id, user="bob")
        assert (other.status, other.stdout) == (1, "") and "nothing on job" in other.stderr
        other = tollgate("log", user="alice")
        assert (other.status, other.stdout) == (2, "") and "`tollgate why` shows your own" in other.stderr

    def test_a_name_of_two_lines_and_a_part_that_does_not_exist(self, alice):
        job = alice.submit("--hold --job-name='two\nlines'")
        assert why(job.id)["match"] == "likely"
        assert "has no part `+5`" in tollgate("why", f"{job.id}+5", user="alice").stderr

    @pytest.mark.parametrize(
        "keys",
        [
            "NumTasks=4 CPUsPerTask=2 TimeLimit=02:00:00 TimeMin=00:30:00 NumNodes=1-2 MinMemoryCPU=100",
            "Comment=why StartTime=uts2000000000 TresPerNode=gres/gpu:2 Nice=5 Requeue=0 MailType=end,fail",
            "Priority=0",
        ],
    )
    def test_an_update_is_logged_as_it_was_typed(self, alice, keys):
        job = alice.submit("--begin=now+1hour")
        alice.run(f"scontrol update JobId={job.id} {keys.replace('TresPerNode=gres/', 'Gres=')}")
        assert set(keys.split()) <= set(why(job.id)["decisions"][-1]["command"])

    def test_an_exception_is_logged(self):
        job = User("carol").submit("--hold --time=2-0 --job-name=excepted")
        assert [note["rule"] for note in why(job.id, "carol")["decisions"][0]["exceptions"]] == ["walltime"]

    def test_a_component_leads_to_its_whole_job(self, alice):
        job = alice.submit("--hold --job-name=parts --time=5 : --hold --time=6")
        history = why(f"{job.id}+1")
        assert (history["match"], [it["component"] for it in history["decisions"]]) == ("likely", [0, 1])

    def test_a_requeued_job_is_found_by_its_first_submission(self, alice):
        job = alice.submit("--job-name=again --time=7", script="sleep 60")
        first = job.started()["SubmitTime"]
        wait_until(lambda: run("date", "+%FT%T").stdout.strip() > first, "the next second")
        alice.submit("--hold --job-name=again --time=8")
        run("scontrol", "requeuehold", job.id)
        wait_until(lambda: job.record()["SubmitTime"] != first, "the requeue")
        wait_until(lambda: first in run("sacct", "-DXn", "-o", "Submit", "-j", job.id).stdout, "the database")
        assert [option(it, "time") for it in submissions(why(job.id))] == ["00:07:00"]


@kept_cluster
def gated(clusters):
    return clusters.boot(with_gate(Site("capella").facts()), POLICY, extra_conf=["MaxJobCount=100000"])


class TestWithTheGate:
    @pytest.fixture
    def cluster(self, gated):
        return gated

    @pytest.mark.usefixtures("cluster")
    def test_jobs_of_one_second_and_name_are_told_apart(self, alice):
        alice.sbatch("--test-only --time=1")
        jobs = {minutes: alice.submit(f"--hold --time={minutes}") for minutes in (2, 3, 4)}
        for minutes, job in jobs.items():
            history = why(job.id)
            assert history["match"] == "exact"
            assert [option(it, "time") for it in history["decisions"]] == [f"00:0{minutes}:00"]

    @pytest.mark.usefixtures("cluster")
    def test_tasks_and_components_lead_to_their_submission_and_own_updates(self, alice):
        array = alice.submit("--hold --array=1-3 --time=5")
        assert alice.run(f"scontrol update JobId={array.id}_2 TimeLimit=4").ok
        assert [it["hook"] for it in why(f"{array.id}_2")["decisions"]] == ["submit", "update"]
        assert [it["hook"] for it in why(f"{array.id}_3")["decisions"]] == ["submit"]

        whole = alice.submit("--hold --time=5 : --hold --time=6")
        history = why(int(whole.id) + 1)
        assert history["match"] == "exact"
        assert [option(it, "time") for it in history["decisions"]] == ["00:05:00", "00:06:00"]

    def test_decisions_and_counts_survive_a_reconfigure(self, cluster, alice):
        name = 'decisions_total{hook="submit",verdict="accept"}'
        for _ in range(2):
            flood(50, ["before"], ["carol"])
            cluster.controller.reconfigure()
        alice.submit("--hold --job-name=after")
        wait_until(lambda: decisions("--last=1")[0]["job_name"] == "after", "the log")
        assert len(decisions("--user=carol")) == 100
        accepted = [it for it in decisions("--verdict=accept") if it["hook"] == "submit"]
        wait_for_metric(name, len(accepted))
        assert metric(name) == len(accepted)

    @pytest.mark.usefixtures("spoils_cluster")
    def test_a_flood_pushes_out_only_its_own_users_decisions(self, cluster, alice):
        install_policy(cluster, POLICY + "decision_log: {size: 1MiB}\n")
        job = alice.submit("--hold --job-name=early")
        wait_for_decisions(1, "--user=alice")
        flood(1000, ["x" * 900], ["bob"])

        def counted():
            answer = json.loads(tollgate("log", "--json", "--by=user").stdout)
            return answer["lost"] and answer

        answer = wait_until(counted, "the log to be pruned")
        assert [lost["user"] for lost in answer["lost"]] == ["bob"]

        def sums_up():
            answer = counted()
            kept = sum(row["decisions"] for row in answer["rows"] if row["user"] == "bob")
            return kept + answer["lost"][0]["decisions"] == 1000 == kept + metric("dropped_log_lines_total")

        wait_until(sums_up, "every decision to be kept or counted")
        assert option(why(job.id)["decisions"][0], "job-name") == "early"
