"""Heterogeneous jobs: each component is judged by itself, and totals count the others."""

import pytest

from harness.policies import rules_policy
from harness.user import assert_refused
from minislurm import Job, run

pytestmark = pytest.mark.usefixtures("capella")


def test_components_within_the_limits_run_with_the_default_time(alice):
    job = alice.submit("-c56 : -c56")
    job.started()
    assert [(part["NumCPUs"], part["TimeLimit"]) for part in job.records()] == [("56", "08:00:00")] * 2


@pytest.mark.parametrize("options", ["-c57 : -c1", "-c1 : -c57"])
def test_one_oversized_component_refuses_the_whole_job(alice, options):
    assert_refused(alice.sbatch(options), "cores-per-node", "57", "56")
    assert run("squeue", "--noheader").stdout == ""


@pytest.mark.parametrize("command", ["srun", "salloc"])
def test_interactive_components_are_judged_too(alice, command):
    assert_refused(alice.run(f"{command} -c1 : --time=25:00:00 true"), "walltime", "24h")


@pytest.mark.parametrize("component", ["", "+1"])
def test_no_component_can_be_updated_past_the_limit(alice, component):
    job = alice.submit("--hold --time=1:00:00 : --hold --time=1:00:00")
    assert_refused(alice.update(Job(job.id + component), "TimeLimit=25:00:00"), "walltime", "24h")
    assert [part["TimeLimit"] for part in job.records()] == ["01:00:00"] * 2


def test_a_total_holds_at_submission_and_on_update(capella_under, alice):
    capella_under(rules_policy("id: whole, limit: {total_cpus: 8}"))
    assert_refused(alice.sbatch("-c4 : -c4 : -c4"), "whole", "12", "8")
    job = alice.submit("--hold -c4 : --hold -c2")
    assert_refused(alice.update(Job(job.id + "+1"), "CPUsPerTask=5"), "whole", "9", "8")
    assert alice.update(Job(job.id + "+1"), "CPUsPerTask=4").ok


def test_every_component_of_a_batch_job_counts_as_batch(capella_under, alice):
    capella_under(rules_policy("id: batch-only, when: job.interactive, refuse: Use sbatch."))
    assert len(alice.submit("--hold : --hold").records()) == 2
    assert_refused(alice.run("salloc -n1 : -n1 true"), "batch-only", "Use sbatch.")
