"""Capella's two limits, through each of the three ways to ask for a job."""

import re

import pytest

from harness.policies import rules_policy
from harness.user import User, assert_refused, refusing_rules

pytestmark = [pytest.mark.core, pytest.mark.usefixtures("capella")]


def test_56_cores_on_a_node_run(alice):
    assert alice.submit("-N1 -n56").started().cpus_by_node == {"c1": 56}


def test_57_cores_on_a_node_are_refused(alice):
    assert_refused(alice.sbatch("-N1 -n57"), "cores-per-node", "57", "56")


def test_a_request_that_slurm_may_split_unevenly_is_told_which_flag_to_add(alice):
    assert_refused(alice.sbatch("-N2 -n58"), "cores-per-node", "--ntasks-per-node=")


@pytest.mark.parametrize("tasks", ["", "-n4", "-n5"])
def test_slurm_runs_what_is_advised_beside_ntasks_per_gpu(capella_under, alice, tasks):
    capella_under(rules_policy("id: gpus, limit: {gpus_per_node: 2}"))
    options = f"-N1 {tasks} --ntasks-per-gpu=1 --gpus=4"
    advice = re.search(r"Use (--.*)\.", alice.sbatch(options).stderr)[1]
    assert alice.submit(f"{options} {advice}").started()["NumTasks"] == "2"


def test_24_hours_run(alice):
    assert alice.submit("--time=24:00:00").started()["TimeLimit"] == "1-00:00:00"


@pytest.mark.parametrize("time", ["24:01:00", "0", "UNLIMITED"])
def test_more_than_24_hours_are_refused(alice, time):
    assert_refused(alice.sbatch(f"--time={time}"), "walltime", "24h", "--time=24:00:00")


def test_a_job_with_no_time_gets_the_default(alice):
    assert alice.submit("-n1").started()["TimeLimit"] == "08:00:00"


def test_every_broken_rule_is_reported_at_once(alice):
    result = alice.sbatch("-c57 --time=2-00:00:00")
    assert refusing_rules(result) == ["cores-per-node", "walltime"], str(result)
    assert "Capella refuses this job" in result.stderr
    assert "See https://" in result.stderr


def test_options_in_the_script_are_judged_too(alice):
    assert_refused(alice.sbatch("", script="#SBATCH --time=25:00:00\ntrue"), "walltime", "24h")


@pytest.mark.parametrize("name", ["root", "operator1"])
def test_admins_submit_under_the_same_rules(name):
    assert_refused(User(name).sbatch("-c57"), "cores-per-node", "56")


@pytest.mark.parametrize("command", ["srun", "salloc"])
class TestInteractiveJobs:
    def test_run_within_the_limits_with_the_default_time(self, alice, command):
        result = alice.run(f"""{command} -c56 sh -c 'squeue -h -j "$SLURM_JOB_ID" -o "%C %l"'""")
        assert result.stdout == "56 8:00:00\n", str(result)

    def test_are_refused_57_cores(self, alice, command):
        assert_refused(alice.run(f"{command} -c57 true"), "cores-per-node", "57", "56")

    def test_are_refused_more_than_24_hours(self, alice, command):
        assert_refused(alice.run(f"{command} --time=24:01:00 true"), "walltime", "24h")
