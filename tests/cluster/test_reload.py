"""Edits to the policy file: a good one goes live, and no bad one loosens anything."""

import re

import pytest

from harness.policies import (
    LOADED,
    NOT_LOADED,
    assert_time_limit,
    time_limit_policy,
    wait_for_time_limit,
)
from minislurm import paths, wait_until

pytestmark = pytest.mark.core


@pytest.fixture
def controller(capella_under):
    """Enforcing a limit of 2 h."""
    return capella_under(time_limit_policy(2)).controller


def wait_for_fault(log, pattern):
    log.wait_for(NOT_LOADED)
    wait_until(lambda: re.search(pattern, log.text()), f"{pattern!r} in the log")


def test_an_edit_in_place_goes_live(controller, alice):
    log = controller.log.from_now()
    paths.POLICY.write_text(time_limit_policy(5))
    log.wait_for(LOADED)
    wait_for_time_limit(alice, 5)


def test_a_file_renamed_into_place_goes_live(controller, alice):
    draft = paths.POLICY.with_suffix(".new")
    draft.write_text(time_limit_policy(5))
    draft.rename(paths.POLICY)
    wait_for_time_limit(alice, 5)


@pytest.mark.parametrize(
    "text, fault",
    [
        (time_limit_policy(5).replace("limit:", "limti:"), r"tollgate\.yaml:7:5: error: .*limti"),
        (time_limit_policy(5).replace("5h}", "5h"), r"tollgate\.yaml:\d+:\d+: error: "),
        ("", r"tollgate\.yaml.*error: .*empty"),
        (None, r"tollgate\.yaml.*No such file"),
    ],
    ids=["misspelt", "not YAML", "empty", "deleted"],
)
def test_a_bad_file_leaves_the_old_rules_in_force_even_across_a_restart(controller, alice, text, fault):
    def spoil():
        paths.POLICY.unlink() if text is None else paths.POLICY.write_text(text)

    for event in (spoil, controller.restart):
        log = controller.log.from_now()
        event()
        wait_for_fault(log, fault)
        assert_time_limit(alice, 2)

    paths.POLICY.write_text(time_limit_policy(5))
    wait_for_time_limit(alice, 5)


def test_the_policy_kept_for_a_restart_is_the_latest_good_one(controller, alice):
    paths.POLICY.write_text(time_limit_policy(5))
    wait_for_time_limit(alice, 5)
    log = controller.log.from_now()
    paths.POLICY.write_text("rules: [")
    log.wait_for(NOT_LOADED)

    controller.kill()
    controller.start()
    assert_time_limit(alice, 5)
    controller.reconfigure()
    assert_time_limit(alice, 5)


def test_a_policy_that_any_user_could_have_written_is_refused(controller, alice):
    log = controller.log.from_now()
    paths.POLICY.chmod(0o666)
    paths.POLICY.write_text(time_limit_policy(5))
    wait_for_fault(log, "can be changed by any user")
    assert_time_limit(alice, 2)
    paths.POLICY.chmod(0o644)
    wait_for_time_limit(alice, 5)


def test_a_partition_that_the_cluster_lacks_is_only_a_warning(controller, alice):
    log = controller.log.from_now()
    paths.POLICY.write_text(time_limit_policy(5) + "  - {id: old, match: {partition: retired}, refuse: Gone.}\n")
    wait_for_time_limit(alice, 5)
    assert re.search(r"tollgate: .*tollgate\.yaml:8:\d+: warning: .*retired", log.text()), log.text()


@pytest.mark.parametrize("restart", [False, True], ids=["running", "restarted"])
def test_a_file_is_not_read_until_its_writer_is_done(controller, alice, restart):
    text = time_limit_policy(5)
    cut = text.index("  - id: walltime")
    log = controller.log.from_now()
    with paths.POLICY.open("w") as file:
        file.write(text[:cut])
        file.flush()
        if restart:
            wait_until((paths.STATE / "tollgate/unfinished-edits").exists, "the controller to see the writer")
            controller.stop()
            log = controller.log.from_now()
            controller.start()
        log.wait_for("is still being written")
        assert_time_limit(alice, 2)
        file.write(text[cut:])
    wait_for_time_limit(alice, 5)


@pytest.mark.parametrize(
    "text, cause",
    [(None, "tollgate.yaml"), ("version: 1\nsite: Testbed\nrulez: []\n", "tollgate.yaml:3:1")],
    ids=["missing", "broken"],
)
def test_with_no_good_policy_at_all_jobs_are_refused_with_the_cause_until_there_is_one(
    boot_capella, alice, text, cause
):
    boot_capella(text).controller.log.wait_for(NOT_LOADED)
    result = alice.sbatch("--time=10")
    assert not result.ok and "policy" in result.stderr and cause in result.stderr, str(result)

    paths.POLICY.write_text(time_limit_policy(5))
    wait_for_time_limit(alice, 5)
