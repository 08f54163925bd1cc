"""docs/shared-ledger.md, on a cluster that has a grant and a charge in its file."""

import shutil
from pathlib import Path

import pytest

from harness.budgets import budget_policy, wait_for_figures
from harness.centre import FACTS
from harness.cli import tollgate
from harness.ledgers import JOBCOMP
from harness.reader import Reader
from minislurm import paths, postgres, run, wait_until


@pytest.fixture
def server_named_db():
    """It asks the page's roles for their passwords."""
    added = {Path("/etc/hosts"): "127.0.0.1 db", postgres().data / "pg_hba.conf": "host all ledger,finance all md5"}
    before = {path: path.read_text() for path in added}
    for path, line in added.items():
        path.write_text(f"{line}\n{before[path]}")
    postgres().sql("SELECT pg_reload_conf()")
    yield
    run("systemctl", "stop", "tollgate-collect")
    for path, text in before.items():
        path.write_text(text)


def test_the_page_moves_a_ledger_and_its_backup_brings_all_back(clusters, spoils_cluster, server_named_db, alice):
    def run_a_job(count):
        alice.submit("--time=1", "sleep 1")
        wait_until(lambda: tollgate("export").stdout.count(",charge,") == count, "the charge")

    def spent():
        as_finance = "postgresql://finance:change-me-too@db/ledger"
        return int(postgres().sql("SELECT sum(amount)::int FROM charges", as_finance))

    clusters.boot(FACTS, budget_policy(), extra_conf=[JOBCOMP])
    shutil.rmtree("/var/lib/tollgate", ignore_errors=True)
    reader = Reader("export PGHOST=127.0.0.1")
    shutil.copy(paths.POLICY, reader.folder / "policy.yaml")
    run("systemctl", "start", "tollgate-collect")
    run("tollgate", "grant", "--account=physics", "--amount=1000", "--reason=award")
    wait_for_figures("physics", 1000, 0)
    run_a_job(1)
    reader.follow("docs/shared-ledger.md", __file__)
    run_a_job(2)
    wait_for_figures("physics", 1000 - spent(), 0)
    entries = tollgate("export").stdout.count("\n"), spent()

    run("systemctl", "stop", "tollgate-collect")
    postgres().sql("DROP DATABASE ledger")
    postgres().sql((reader.folder / "ledger.sql").read_text())
    assert spent() < entries[1]
    run("systemctl", "start", "tollgate-collect")
    wait_until(lambda: (tollgate("export").stdout.count("\n"), spent()) == entries, "the run that the backup lacks")

    run("systemctl", "stop", "tollgate-collect")
    run("tollgate", "copy", "postgresql://ledger@db/ledger?passfile=/etc/slurm/pgpass", "/var/lib/tollgate/back.db")
    reader.shell("sed -i 's|ledger: .*|ledger: /var/lib/tollgate/back.db|' policy.yaml; tollgate apply policy.yaml")
    run("systemctl", "start", "tollgate-collect")
    run("tollgate", "grant", "--account=physics", "--amount=5", "--reason=award")
    wait_for_figures("physics", 1005 - entries[1], 0)
    assert postgres().sql("SELECT count(*) FROM grants", "postgresql://postgres@db/ledger") == "1"
