"""`tollgate apply` checks a policy before it installs it."""

import json
import platform
import re

import pytest

from harness.cli import tollgate
from harness.gate import wait_for_metric
from harness.policies import assert_time_limit, time_limit_policy, wait_for_time_limit
from harness.reader import Reader
from harness.user import assert_refused
from minislurm import Site, paths


@pytest.fixture(scope="module")
def cluster(clusters):
    return clusters.boot(Site("capella").facts(), time_limit_policy(2))


@pytest.fixture
def draft(cluster, alice):
    """A file that anyone can read, beside a cluster with a limit of 2 h."""
    if paths.POLICY.read_text() != time_limit_policy(2):
        paths.POLICY.write_text(time_limit_policy(2))
        wait_for_time_limit(alice, 2)
    return paths.BOOT / "draft.yaml"


def test_a_good_policy_is_installed_and_goes_live(draft, alice):
    draft.write_text(time_limit_policy(5))
    result = tollgate("apply", draft)
    assert result.ok and str(paths.POLICY) in result.stdout, str(result)
    assert "The controller has loaded it" in result.stdout
    assert paths.POLICY.read_text() == draft.read_text()
    assert_time_limit(alice, 5)


def test_a_table_beside_the_draft_is_installed_with_it(draft, alice):
    (draft.parent / "blocked.txt").write_text("alice\n")
    rule = "  - {id: blocked, when: user.name in tables.blocked, refuse: No.}\n"
    draft.write_text(time_limit_policy(5) + rule + "tables: {blocked: {file: blocked.txt}}\n")
    result = tollgate("apply", draft)
    assert result.ok and str(paths.CONFIG / "blocked.txt") in result.stdout, str(result)
    assert_refused(alice.sbatch("--test-only"), "blocked")


def test_a_partition_that_the_cluster_lacks_stops_the_install(draft):
    draft.write_text(time_limit_policy(5) + "    match: {partition: capela}\n")
    result = tollgate("apply", draft)
    assert result.status == 1 and "did you mean `capella`?" in result.stderr, str(result)
    assert paths.POLICY.read_text() == time_limit_policy(2)


def test_a_bad_policy_is_located_and_not_installed(draft, alice):
    draft.write_text(time_limit_policy(5).replace("limit:", "limti:"))
    result = tollgate("apply", draft)
    assert result.status == 1 and "draft.yaml:7:5: error:" in result.stderr, str(result)
    assert paths.POLICY.read_text() == time_limit_policy(2)
    assert_time_limit(alice, 2)


def test_an_ordinary_user_cannot_install_one(draft):
    draft.write_text(time_limit_policy(5))
    result = tollgate("apply", draft, user="alice")
    assert result.status == 2 and "Permission denied" in result.stderr, str(result)
    assert paths.POLICY.read_text() == time_limit_policy(2)


@pytest.mark.skipif(platform.freedesktop_os_release()["VERSION_CODENAME"] == "bookworm", reason="no Ansible there")
def test_the_playbook_of_the_manual(draft, alice):
    reader = Reader()
    reader.follow("docs/changes.md", __file__)
    (reader.folder / "hosts").write_text("[controller]\nlocalhost ansible_connection=local\n")
    policy = reader.folder / "tollgate/policy.yaml"
    policy.parent.mkdir()

    def changes(options=""):
        result = reader.shell(f"ansible-playbook -i hosts deploy.yml {options}")
        assert result.ok, str(result)
        return int(re.search(r"changed=(\d+)", result.stdout)[1])

    policy.write_text(time_limit_policy(5))
    assert changes("--check") == 1 and paths.POLICY.read_text() == time_limit_policy(2)
    assert changes() == 1
    assert_time_limit(alice, 5)
    written = paths.POLICY.stat().st_mtime_ns
    assert (changes(), changes("--check")) == (0, 0)
    checked = json.loads(tollgate("check", "--json", policy).stdout)
    wait_for_metric(f'policy_info{{hash="{checked["hash"]}"}}', 1)

    policy.write_text(time_limit_policy(5).replace("limit:", "limti:"))
    result = reader.shell("ansible-playbook -i hosts deploy.yml")
    assert not result.ok and "failed=1" in result.stdout and "limti" in result.stdout, str(result)
    assert paths.POLICY.stat().st_mtime_ns == written
