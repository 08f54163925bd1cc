"""The packages' units under a real systemd, beside Debian's own slurmctld.service."""

import json
from pathlib import Path

import pytest

from harness.ledgers import JOBCOMP, policy_with_cpus_at, sacct_runs
from harness.user import User
from minislurm import Cluster, Site, run, wait_until

COLLECTOR = "tollgate-collect.service"
RECONCILE = "tollgate-reconcile.service"
TIMER = "tollgate-reconcile.timer"


def shown(unit, name):
    return run("systemctl", "show", "--value", f"--property={name}", unit).stdout.strip()


def entries(job):
    return json.loads(run("tollgate", "export", "--json", "--job", job.id).stdout)["entries"]


def finished_job():
    job = User("alice").submit("--time=1", "sleep 1")
    wait_until(lambda: job.record()["JobState"] == "COMPLETED", "the job to end")
    return job


def assert_charged_once(job):
    assert len(wait_until(lambda: entries(job), "the charge")) == 1


@pytest.fixture(scope="module")
def cluster(packages):
    wait_until(lambda: run("systemctl", "is-active", "basic.target", check=False).ok, "systemd to boot")
    Path("/usr/sbin/policy-rc.d").unlink()  # it keeps packages from starting services in an image
    run("dpkg", "--install", *packages.values())
    assert [shown(unit, "ActiveState") for unit in (COLLECTOR, TIMER)] == ["inactive", "inactive"]
    run("systemctl", "mask", "munge.service")  # the mini-Slurm runs its own
    with Cluster(Site("capella").facts(), policy_with_cpus_at(1), extra_conf=[JOBCOMP], nodes_per_group=1) as booted:
        booted.controller.stop()
        run("systemctl", "start", "slurmctld")
        run("systemctl", "enable", "--now", COLLECTOR, TIMER)
        yield booted
        print(run("journalctl", "--unit=tollgate-*").stdout)


@pytest.fixture(autouse=True)
def collector(cluster):
    run("systemctl", "start", COLLECTOR)
    wait_until(lambda: run("tollgate", "status", check=False).ok, "the controller and the collector to report")


def test_the_collector_charges_a_job_from_inside_its_sandbox():
    assert_charged_once(finished_job())
    status = Path(f"/proc/{shown(COLLECTOR, 'MainPID')}/status").read_text()
    assert "NoNewPrivs:\t1" in status and "CapBnd:\t0000000000000000" in status
    assert Path("/var/lib/tollgate/ledger.db").owner() == "slurm"
    run("tollgate", "doctor", "--ignore=conf-weights")
    run("systemctl", "stop", COLLECTOR)
    assert (shown(COLLECTOR, "Result"), shown(COLLECTOR, "ActiveState")) == ("success", "inactive")


def test_a_collector_that_crashes_is_restarted_and_loses_nothing():
    restarts = int(shown(COLLECTOR, "NRestarts"))
    run("systemctl", "kill", "--signal=KILL", "--kill-whom=main", COLLECTOR)
    assert_charged_once(finished_job())
    assert int(shown(COLLECTOR, "NRestarts")) == restarts + 1


@pytest.mark.parametrize("command", ["scontrol reconfigure", "systemctl reload slurmctld"])
def test_a_reconfigure_disturbs_neither_service(cluster, command):
    collector = shown(COLLECTOR, "MainPID")
    job = User("alice").submit("--time=1", "until rm go; do sleep 0.1; done")
    job.started()
    log = cluster.controller.log.from_now()
    run(*command.split())
    log.wait_for("tollgate: policy loaded")
    run("touch", "go", user="alice")
    assert_charged_once(job)
    assert (shown("slurmctld", "ActiveState"), shown(COLLECTOR, "MainPID")) == ("active", collector)


def test_the_timer_adds_a_run_that_the_ledger_lacks():
    assert shown(TIMER, "NextElapseUSecRealtime")
    run("systemctl", "stop", COLLECTOR)
    job = finished_job()
    wait_until(lambda: [row for row in sacct_runs() if (row["JobID"], row["State"]) == (job.id, "COMPLETED")], "sacct")
    # Instead of waiting for a day.
    soon = Path(f"/etc/systemd/system/{TIMER}.d/soon.conf")
    soon.parent.mkdir()
    soon.write_text("[Timer]\nOnCalendar=*:*:0/2\nRandomizedDelaySec=0\nAccuracySec=1ms\n")
    run("systemctl", "daemon-reload")
    run("systemctl", "restart", TIMER)
    assert_charged_once(job)
    run("systemctl", "stop", TIMER)
    wait_until(lambda: shown(RECONCILE, "ActiveState") != "activating", "reconcile to end")
    assert shown(RECONCILE, "Result") == "success"


def test_an_upgrade_of_the_package_restarts_the_collector(packages):
    before = shown(COLLECTOR, "MainPID")
    run("dpkg", "--install", packages["tollgate"])
    assert shown(COLLECTOR, "MainPID") not in (before, "0") and shown(COLLECTOR, "UnitFileState") == "enabled"
