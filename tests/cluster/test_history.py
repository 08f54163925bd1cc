"""A change is confirmed once all of it is in force, and can be taken back."""

import json

import pytest

from harness.cli import tollgate
from harness.policies import LOADED, NOT_LOADED, assert_time_limit, install_policy, rules_policy, time_limit_policy
from harness.user import assert_refused
from minislurm import Site, paths, run, wait_until

POLICY = "version: 1\ninclude: [shared.yaml]\ntables: {blocked: {file: blocked.txt}}\n"
BLOCKED = "  - {id: blocked, when: user.name in tables.blocked, refuse: No.}\n"


@pytest.fixture
def cluster(clusters):
    return clusters.boot(Site("capella").facts(), time_limit_policy(2))


def apply(blocked):
    folder = paths.BOOT / "draft"
    folder.mkdir(exist_ok=True)
    (folder / "policy.yaml").write_text(POLICY)
    (folder / "shared.yaml").write_text(time_limit_policy(5).replace("site: Testbed\n", "") + BLOCKED)
    (folder / "blocked.txt").write_text(blocked + "\n")
    assert "The controller has loaded it" in tollgate("apply", folder / "policy.yaml").stdout


def history(count):
    def recorded():
        policies = json.loads(tollgate("history", "--json").stdout)["policies"]
        return len(policies) == count and policies

    return wait_until(recorded, f"{count} policies in the history")


def test_a_table_alone_is_confirmed_and_rolled_back(cluster, alice):
    apply("bob")
    history(2)
    apply("alice")
    assert_refused(alice.sbatch("--test-only"), "blocked")
    newest, before, first = history(3)
    assert newest["changed"] == ["blocked.txt"] and newest["hash"] in tollgate("status").stdout
    assert json.loads(tollgate("history", "--json", before["hash"]).stdout)["files"]["blocked.txt"] == "bob\n"
    assert "The controller has loaded it" in tollgate("rollback").stdout
    assert_time_limit(alice, 5)
    cluster.controller.restart()
    assert history(4)[0]["hash"] == before["hash"]
    assert tollgate("rollback", first["hash"][:8]).ok
    assert_time_limit(alice, 2)
    assert "no policy `9`" in tollgate("rollback", "9").stderr


def test_rollback_of_a_broken_edit_keeps_the_policy_in_force(cluster, alice):
    install_policy(cluster, time_limit_policy(7))
    wait_until(lambda: "7h" in tollgate("history", "0").stdout, "the history")
    paths.POLICY.write_text("rules: [")
    assert tollgate("rollback").ok
    assert_time_limit(alice, 7)


def test_rollback_says_that_a_file_outside_the_folder_stays_as_it_is(cluster):
    shared, log = paths.BOOT / "shared.yaml", cluster.controller.log.from_now()
    shared.write_text("rules: [{id: a, limit: {time: 5h}}]\n")
    install_policy(cluster, f"version: 1\ninclude: {shared}\n")
    wait_until(lambda: "5h" in tollgate("history", "0").stdout, "the history")
    shared.write_text("rules: [{id: a, limit: {time: 3h}}]\n")
    wait_until(lambda: "3h" in tollgate("history", "0").stdout, "the history")
    result = tollgate("rollback")
    assert result.status == 1 and f"{shared} has changed" in result.stderr and NOT_LOADED not in log.text()


def test_an_included_file_is_reloaded_and_must_be_safe(cluster, alice):
    apply("bob")
    shared, log = paths.CONFIG / "shared.yaml", cluster.controller.log.from_now()
    shared.write_text(shared.read_text().replace("5h", "6h"))
    log.wait_for(LOADED)
    assert_time_limit(alice, 6)
    shared.chmod(0o666)
    log.wait_for(NOT_LOADED)
    assert "shared.yaml" in log.text().split(NOT_LOADED)[1]
    shared.write_text(shared.read_text().replace("6h", "9h"))
    wait_until(lambda: "6h" in tollgate("history", "0").stdout, "the history")
    assert tollgate("rollback").ok
    assert_time_limit(alice, 6)


def test_a_typo_that_fails_every_job_is_found_live(cluster):
    typo = rules_policy("id: a, set: {qos: nromal}, match: {group: [physics, chemistry, staff, stafff]}")
    draft = paths.BOOT / "typo.yaml"
    draft.write_text(typo)
    result = tollgate("apply", draft)
    assert result.status == 1 and "did you mean `normal`?" in result.stderr and "no group `stafff`" in result.stderr


def test_a_reservation_shows_the_partitions_that_it_covers(cluster, alice):
    rule = 'id: a, refuse: \'${cluster.reservations.map(r, r.partitions.join("+")).join("")}.\''
    install_policy(cluster, rules_policy(rule))
    run("scontrol", "create", "reservation", "StartTime=now+1day", "Duration=10", "Nodes=c1", "Users=root")
    wait_until(lambda: "[a] capella." in alice.sbatch("--test-only").stderr, "the reservation")
    assert "[a] capella." in tollgate("explain", "--", "sbatch").stdout
