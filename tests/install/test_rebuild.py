"""On a running cluster that has no C++ compiler, the plugins are built again, and docs/upgrading.md is followed."""

import json
import re
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

from harness.budgets import figures, wait_for_figures
from harness.ledgers import JOBCOMP
from harness.reader import Reader
from harness.user import User, assert_refused
from minislurm import Cluster, Site, billing_weights, run, wait_until

SLURM = "slurm-wlm-basic-plugins"
alice = User("alice")


def version_of(package):
    return run("dpkg-query", "--show", "--showformat=${Version}", package).stdout


def plugins():
    return list(Path("/usr/lib").glob("*/slurm-wlm/*_tollgate.so"))


def findings():
    ignored = "--ignore=conf-weights,core-spec,max-time"
    return json.loads(run("tollgate", "doctor", "--json", ignored, check=False).stdout)["findings"]


@pytest.fixture(scope="module")
def cluster(packages):
    """Capella with budgets, and one GPU-hour for physics."""
    run("apt-get", "install", packages["tollgate-node"], seconds=600)
    assert not shutil.which("tollgate")
    (spank,) = plugins()
    assert re.search(rb"/usr/lib/[\w-]+/tollgate-node\0", spank.read_bytes())
    for engine in spank.parent.parent.glob("tollgate-node/*.so"):
        assert "not found" not in run("ldd", engine).stdout

    run("apt-get", "install", *packages.values(), "gcc", "libc6-dev", "dpkg-dev", seconds=600)
    assert not shutil.which("g++") and not list(Path("/usr").rglob("cc1plus"))
    policy = Site("capella").policy().replace("  cards:", "  budgets: {when_short: wait}\n  cards:")
    gate = "BurstBufferType=burst_buffer/tollgate"
    with Cluster(Site("capella").facts(), policy, extra_conf=[JOBCOMP, gate], nodes_per_group=1) as booted:
        assert Reader().shell("systemctl start tollgate-collect").ok
        wait_until(lambda: run("tollgate", "balance", check=False).ok, "the balances")
        grant(1)
        yield booted


def grant(amount):
    before = figures("physics") or (0, 0)
    run("tollgate", "grant", "--account=physics", f"--amount={amount}", "--reason=test")
    wait_until(lambda: (figures("physics") or before)[0] > before[0], "the grant")


def job_that_waits_for_funds():
    hours = int(figures("physics")[0]) + 1
    job = alice.submit(f"--gpus=1 --time={hours}:00:00")
    assert job.record()["JobState"] == "PENDING"
    return job


def assert_capella_works(waiting, weights):
    assert_refused(alice.sbatch("--time=2-0"), "walltime")
    assert_refused(alice.sbatch("-N1 -n57"), "cores-per-node")
    wait_until(lambda: billing_weights("capella") == weights, "the weights")

    balance = wait_until(lambda: figures("physics"), "the restarted controller to know the holds")[0]
    job = alice.submit("--partition=capella-interactive --gpus=1 --time=1 --output=charged.out", "sleep 1")
    (entry,) = wait_until(
        lambda: json.loads(run("tollgate", "export", "--json", "--job", job.id).stdout)["entries"], "a charge"
    )
    assert Fraction(entry["exact"]) * 7 * 3600 in range(1, 60)
    wait_for_figures("physics", balance - Fraction(entry["exact"]), 0)
    assert "GPU-hour" in run("cat", "charged.out", user="alice").stdout, "the receipt"

    assert waiting.record()["JobState"] == "PENDING"
    grant(2)
    wait_until(lambda: waiting.record()["JobState"] == "COMPLETED", "the job that waited for funds")
    wait_until(
        lambda: json.loads(run("tollgate", "export", "--json", "--job", waiting.id).stdout)["entries"], "its charge"
    )
    wait_until(lambda: not findings(), "doctor to find no fault")


def test_deleted_plugins_are_rebuilt_by_one_command(cluster):
    weights = wait_until(lambda: billing_weights("capella"), "the weights")
    waiting = job_that_waits_for_funds()
    for plugin in plugins():
        plugin.unlink()
    assert [finding["id"] for finding in findings()] == ["plugin-missing"] * 4

    run("tollgate-build-plugins", "--install")
    cluster.controller.restart()
    assert_capella_works(waiting, weights)


def offer_update_of_slurm(version):
    """Gives apt the installed packages of Slurm and their source again, under that version."""
    folder, old = Path("/srv/updates"), version_of(SLURM)
    folder.mkdir()
    listed = run("dpkg-query", "--show", "--showformat=${source:Package} ${Package}\n").stdout
    names = re.findall(r"^slurm-wlm (.*)", listed, re.MULTILINE)
    script = f"""cd {folder}
        for name in {" ".join(names)}; do
          mkdir -p $name/DEBIAN
          dpkg -L $name | tar -c --no-recursion --ignore-failed-read -T - | tar -x -C $name
          dpkg -s $name | sed '/^Status:/d; /^Conffiles:/d; /^ \\//d; s/{old}/{version}/g' >$name/DEBIAN/control
          dpkg-deb -Znone --build $name . && rm -r $name
        done
        cp /srv/mirror/slurm-wlm_*.tar.* . && mv *.debian.tar.xz slurm-wlm_{version}.debian.tar.xz
        sed '1,/^$/d; /^$/,$d; s/{old}/{version}/' /srv/mirror/slurm-wlm_*.dsc >slurm-wlm_{version}.dsc
        dpkg-scanpackages . >Packages && dpkg-scansources . >Sources
        printf '%s [trusted=yes] file:{folder} ./\\n' deb deb-src >/etc/apt/sources.list.d/updates.list
        apt-get update"""
    run("bash", "-ec", script)


def test_an_update_that_is_held_back_is_named_and_installed(cluster):
    old, node = version_of(SLURM), version_of("tollgate-node")
    weights = wait_until(lambda: billing_weights("capella"), "the weights")
    waiting = job_that_waits_for_funds()
    offer_update_of_slurm(new := old + "+security1")
    (finding,) = findings()
    assert (finding["id"], finding["fix"]) == ("slurm-held-back", f"tollgate-build-plugins --package --for {new}")

    Reader(f"VERSION={new}", seconds=300).follow("docs/upgrading.md", __file__)
    assert (version_of("slurmctld"), version_of("tollgate-node")) == (new, node)
    assert f"{SLURM} (= {new})" in run("dpkg-query", "--status", "tollgate-controller").stdout
    assert_capella_works(waiting, weights)
