"""Run by `./dev install-test`, each file in a container of its own. The checkout is at /checkout."""

import os
import shutil
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.reader import Reader  # noqa: E402
from minislurm import Cluster, Site, billing_weights, paths, run, sbatch, submitted_job, wait_until  # noqa: E402

BUILD = Path(os.environ["TOLLGATE_BUILD"])


@pytest.fixture(scope="session")
def packages():
    """What `./dev package` built, by name."""
    files = (BUILD.parent / "packages" / BUILD.name).glob("*.deb")
    found = {file.name.split("_")[0]: file for file in files if "-dbgsym_" not in file.name}
    assert found, "run ./dev package first"
    return found


@pytest.fixture
def admin():
    """A reader of the manual, whose builds come from the compiler cache."""
    return Reader(f"PATH={paths.CHECKOUT}/scripts/cached:$PATH REPOSITORY=file:///srv/tollgate.git", seconds=3000)


@pytest.fixture
def make_repository():
    """Commits the checkout's files as they are now to REPOSITORY."""

    def make():
        git = ["git", "--git-dir=/srv/tollgate.git", f"--work-tree={paths.CHECKOUT}"]
        run("git", "init", "--bare", "/srv/tollgate.git")
        run(*git, "add", "--all")
        run(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "--message=test")

    return make


def traces_of_tollgate():
    files = [path for folder in ("/usr/lib", "/usr/bin", "/usr/local/bin") for path in Path(folder).rglob("*tollgate*")]
    return [path for path in files if path.is_file()]


@pytest.fixture
def turn_on(admin):
    """Gives a function that follows docs/start.md, and checks that each installed plugin is at work."""

    def follow():
        admin.follow("docs/start.md")
        wait_until(lambda: "CPU=1" in billing_weights("capella"), "the weights")
        quoted = sbatch("--quote --nodes=1 --ntasks=4 --time=3:00:00", "alice", "sleep 2")
        assert "quote: at most 12 CPU-hour" in quoted.stderr
        job = submitted_job(quoted)
        wait_until(lambda: "cpu: 4 x 1" in admin.shell(f"tollgate report --job {job.id}").stdout, "the job's charge")

    return follow


@pytest.fixture
def bare_slurm():
    """A cluster that has never seen tollgate. Gives a function that backs out, and checks that it still works."""
    assert not traces_of_tollgate() and not shutil.which("g++")
    with Cluster(Site("capella").facts(), stock=True, nodes_per_group=1):
        conf = (paths.CONFIG / "slurm.conf").read_text()

        def back_out(admin, test):
            running = submitted_job(sbatch("--time=5", "alice", "until [ -e go ]; do sleep 0.1; done"))
            waiting = submitted_job(sbatch("--hold --max-cost=5 --time=5", "alice"))
            running.started()
            admin.follow("docs/back-out.md", test)

            assert not traces_of_tollgate() and (paths.CONFIG / "slurm.conf").read_text() == conf
            assert Path("/var/lib/tollgate/ledger.db").exists() and paths.POLICY.exists()
            run("systemctl", "restart", "slurmctld")
            run("touch", "go", user="alice")
            run("scontrol", "release", waiting.id)
            for job in (running, waiting, submitted_job(sbatch("--time=2-0", "alice"))):
                wait_until(lambda: job.record()["JobState"] == "COMPLETED", f"job {job.id} to complete")
            assert billing_weights("capella") == ""

        yield back_out
