"""Prices become Slurm's billing weights, and stay so."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from harness.cli import tollgate
from harness.policies import priced_policy
from minislurm import billing_weights, paths, run, wait_until

pytestmark = pytest.mark.core

H100 = "--gres=gpu:h100:1"
NAMES_A_MARKER = "rules: [{id: a, match: {partition: marker}, refuse: No.}]\n"


def h100_weight():
    weights = dict(entry.split("=") for entry in billing_weights("capella").lower().split(",") if entry)
    return float(weights.get("gres/gpu:h100", 0))


def wait_for_h100_weight(weight):
    wait_until(lambda: h100_weight() == weight, f"an H100 to weigh {weight}")


@pytest.mark.parametrize(
    "options, billing",
    [
        ("--gres=gpu:1", 7),
        ("--gres=gpu:h100:4 -c56", 28),
        ("--partition=capella-interactive --gres=gpu:1", 1),
        ("--partition=capella-interactive --gres=gpu:7", 7),
        ("-n56", 0),
    ],
)
def test_sacct_bills_seven_for_an_h100_one_for_a_slice_and_nothing_for_cores(capella, alice, options, billing):
    wait_until(lambda: billing_weights("capella") and billing_weights("capella-interactive"), "the weights")
    assert alice.submit(options).billing() == billing


def test_a_slices_hour_costs_exactly_a_seventh(capella, alice):
    held = alice.submit("--partition=capella-interactive --gres=gpu:1").allocated_tres()
    tres = ",".join(f"{name}={count}" for name, count in held.items())
    result = tollgate("price", "--json", "--partition=capella-interactive", "--tres", tres, "--elapsed=1h")
    assert result.ok, str(result)
    price = json.loads(result.stdout)
    assert (price["exact"], price["unit"]) == ("1/7", "GPU-hour")


def test_the_weights_command_prints_what_the_controller_has(capella):
    partitions = ["capella", "capella-interactive"]
    wait_until(lambda: all(map(billing_weights, partitions)), "the weights")
    result = tollgate("weights", "--cluster", paths.FACTS)
    expected = [f'PartitionName={name} TRESBillingWeights="{billing_weights(name)}"' for name in partitions]
    assert result.stdout.splitlines() == expected, str(result)


def test_a_price_edit_reaches_new_jobs_and_leaves_running_ones(capella_under, alice):
    cluster = capella_under(priced_policy(1))
    pid = cluster.controller.pid()
    wait_for_h100_weight(7)
    earlier = alice.submit(H100, script="sleep 600")
    earlier.started()

    paths.POLICY.write_text(priced_policy(3))
    wait_for_h100_weight(21)

    assert alice.submit(H100).billing() == 21
    assert earlier.billing() == 7
    assert cluster.controller.pid() == pid


def reconfigure(controller):
    controller.reconfigure()


def restart(controller):
    controller.restart()


def crash(controller):
    controller.kill()
    controller.start()


def overwrite_by_hand(_):
    run("scontrol", "update", "PartitionName=capella", "TRESBillingWeights=CPU=5")


@pytest.mark.parametrize("upset", [reconfigure, restart, crash, overwrite_by_hand])
def test_the_weights_return_by_themselves(capella_under, upset):
    cluster = capella_under(priced_policy(1))
    wait_for_h100_weight(7)
    upset(cluster.controller)
    wait_for_h100_weight(7)


def test_a_dated_card_takes_effect_with_no_further_edit(capella_under, alice):
    capella_under(priced_policy(1))
    soon = datetime.now(timezone.utc) + timedelta(seconds=3)
    card = f"    - from: {soon:%Y-%m-%dT%H:%M:%SZ}\n      prices:\n        - per_hour: {{gpu:h100: 2}}\n"
    paths.POLICY.write_text(priced_policy(1, more=card))
    wait_for_h100_weight(14)
    assert alice.submit(H100).billing() == 14


def wait_for_a_look_at_the_weights():
    """The pass that sets them also reads the partitions, which the warning about a missing one follows."""

    def is_missed():
        return "`marker`" in tollgate("status", "--json").stdout

    wait_until(is_missed, "the warning")
    run("scontrol", "create", "PartitionName=marker")
    try:
        wait_until(lambda: not is_missed(), "one pass to begin")
    finally:
        run("scontrol", "delete", "PartitionName=marker")
    wait_until(is_missed, "the next pass")


def test_a_site_can_keep_its_own_weights(capella_under, alice):
    cluster = capella_under(priced_policy(1, more="  weights: false\n" + NAMES_A_MARKER))
    overwrite_by_hand(cluster.controller)
    wait_for_a_look_at_the_weights()
    assert alice.submit(H100).billing() == 5
