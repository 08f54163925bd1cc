"""With the gate, a run's exact rate is Slurm's billing, and reaches nodes that have no policy."""

from fractions import Fraction

import pytest

from harness.gate import with_gate
from harness.ledgers import JOBCOMP, Ledger
from harness.policies import install_policy
from harness.receipts import PRINT_VARIABLES, output_of, output_path, receipts_in, variables_in, wait_for_end
from harness.user import User
from minislurm import Site, billing_weights, paths, run, wait_until

pytestmark = pytest.mark.core

POLICY = """\
version: 1
timezone: UTC
gpu_types:
  h100_1g.12gb: {memory: 11GiB, share: 1/7}
billing:
  unit: SU
  slurm_scale: 2
  receipts: true
  cards:
    - prices:
        - match: {partition: capella}
          per_hour: max(job.cpus, ceil(job.memory / 2GiB))
        - per_hour: {cpu: 3, gpu: 1/7}
      factors:
        - {match: {qos: high}, times: 3}
        - {match: {account: chemistry}, times: 5/4}
        - {match: {time_of_day: ["00:00-12:00", "12:00-00:00"]}, times: 1/2}
"""
IN_A_STEP = f"/bin/sh -c '{PRINT_VARIABLES}'"
# It is there only where a test writes it.
NODES_COPY = paths.CONFIG / "nodes-copy.yaml"
SLICE = "-p capella-interactive --gres=gpu:1"


@pytest.fixture(scope="module")
def booted(clusters):
    facts = {**with_gate(Site("capella").facts()), "qos": ["normal", "high"]}
    conf = [JOBCOMP, "PriorityDecayHalfLife=0", "PriorityUsageResetPeriod=NONE"]
    cluster = clusters.boot(facts, POLICY, extra_conf=conf)
    (paths.CONFIG / "plugstack.conf").write_text(f"optional spank_tollgate.so policy={NODES_COPY}\n")
    return cluster


@pytest.fixture(autouse=True)
def cluster(booted):
    yield booted
    booted.cancel_all_jobs()
    if paths.POLICY.read_text() != POLICY:
        install_policy(booted, POLICY)


def raw_usage(user):
    return int(run("sshare", "--noheader", "--parsable2", "--Users", f"--users={user}", "--format=RawUsage").stdout)


@pytest.mark.parametrize(
    "user, options, per_hour",
    [("operator1", "--mem=100G -q high", Fraction(75)), ("bob", "--mem=82G", Fraction(205, 8))],
)
def test_fair_share_and_the_ledger_agree(user, options, per_hour):
    """No other test runs a job as these users."""
    job = User(user).submit(options, "sleep 3")
    wait_for_end(job)
    ledger = Ledger()
    charge = wait_until(lambda: ledger.collect() and ledger.total(job), "the charge")
    assert charge * 3600 / per_hour in (3, 4, 5, 6)
    assert job.billing() == int(2 * per_hour)
    assert raw_usage(user) == int(charge * 3600 * 2)


def test_a_requeued_job_is_billed_anew_and_a_restart_changes_nothing(cluster, alice):
    job = alice.submit("--requeue --mem=20G", f"{PRINT_VARIABLES}; exec sleep 600")
    assert "billing=10" in job.started().text
    install_policy(cluster, POLICY.replace("times: 1/2", "times: 2"))
    job.wait_until_saved()
    cluster.controller.restart()
    assert "billing=10" in job.record().text.split("TRES=")[-1]
    run("scontrol", "requeue", job.id)
    wait_until(lambda: job.record()["JobState"] == "PENDING", "the requeue")
    run("scontrol", "update", f"JobId={job.id}", "StartTime=now")
    wait_until(lambda: "billing=40" in job.record().text.split("TRES=")[-1], "the new rate")


def test_with_weights_off_the_billing_is_slurms_and_the_old_weights_go(cluster, alice):
    wait_until(lambda: billing_weights("capella-interactive"), "the weights")
    install_policy(cluster, POLICY + "  weights: false\n")
    wait_until(lambda: not billing_weights("capella-interactive"), "the weights of slurm.conf")
    assert alice.submit("-c2 --mem=100G").billing() == 2


def test_the_weights_of_a_table_go_when_an_expression_replaces_it(cluster):
    wait_until(lambda: billing_weights("capella-interactive"), "the weights")
    install_policy(cluster, POLICY.replace("{cpu: 3, gpu: 1/7}", "job.cpus * job.cpus"))
    wait_until(lambda: not billing_weights("capella-interactive"), "the weights of slurm.conf")


def test_a_node_with_no_policy_gives_variables_and_a_receipt(alice):
    output = output_of(alice.submit(SLICE, f"{PRINT_VARIABLES}; srun --export=NONE {IN_A_STEP}; sleep 1"))
    assert variables_in(output) == ["11/7|SU|11264|1/7"] * 2
    (receipt,) = receipts_in(output)
    assert not receipt.doubt and receipt.cost == Fraction(11, 7) * receipt.seconds / 3600 > 0
    assert "without TOLLGATE_" not in (paths.LOGS / "slurmd-m1.log").read_text()


@pytest.mark.parametrize("command", ["srun {} {}", "salloc {} srun {}"])
def test_so_do_interactive_jobs(alice, command):
    assert variables_in(alice.run(command.format(SLICE, IN_A_STEP)).stdout) == ["11/7|SU|11264|1/7"]


def test_each_component_has_its_own_rate(alice):
    # From Slurm 25.05 a step would ask for the first component's CPUs a task, and wait for ever.
    step = f"env -u SLURM_TRES_PER_TASK -u SLURM_CPUS_PER_TASK srun --het-group=1 {IN_A_STEP}"
    output = output_of(alice.submit(f"-c4 : {SLICE}", f"{PRINT_VARIABLES}; {step}"))
    assert variables_in(output) == ["2|SU||", "11/7|SU|11264|1/7"]
    assert receipts_in(output)[0].per_hour == 2 + Fraction(11, 7)
    together = alice.run(f"srun -c4 {IN_A_STEP} : {SLICE} {IN_A_STEP}")
    assert sorted(variables_in(together.stdout)) == ["11/7|SU|11264|1/7", "2|SU||"], str(together)


def test_an_array_task_on_two_nodes_knows_all_that_it_held(alice):
    job = alice.submit("--array=1 -N2 --ntasks-per-node=3 --mem=20G")
    wait_for_end(job)
    (receipt,) = receipts_in(output_path(f"{job.id}_1").read_text())
    assert (receipt.doubt, receipt.per_hour) == ("", 10)


def test_a_minimum_makes_the_receipt_an_estimate(cluster, alice):
    install_policy(cluster, POLICY + "      minimum: 5m\n")
    assert receipts_in(output_of(alice.submit("")))[0].doubt


@pytest.mark.parametrize("is_stale", [False, True])
def test_a_node_uses_its_copy_of_the_policy_only_if_that_is_the_controllers(cluster, alice, is_stale):
    policy = POLICY + "      minimum: 1h\n"
    install_policy(cluster, policy)
    NODES_COPY.write_text(policy.replace("times: 1/2", "times: 50") if is_stale else policy)
    try:
        output = output_of(alice.submit("-c4", 'echo "vars $TOLLGATE_RATE|$TOLLGATE_RATE_IS_ESTIMATE"'))
    finally:
        NODES_COPY.unlink()
    (receipt,) = receipts_in(output)
    assert (variables_in(output), receipt.per_hour) == (["2|"], 2)
    assert ("a minimum" in receipt.doubt, receipt.cost == 2) == (is_stale, not is_stale)


def test_the_receipt_goes_to_standard_error(alice):
    wait_for_end(alice.submit("-o data.json -e err.txt", "echo {}"))
    assert output_path("").with_name("data.json").read_text() == "{}\n"
    assert len(receipts_in(output_path("").with_name("err.txt").read_text())) == 1
