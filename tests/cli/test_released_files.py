"""What an earlier release wrote still opens, and gives the results that it gave then."""

import csv
import json
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import datetime

import pytest

from harness.released import RELEASED, assert_keeps, saved_json
from harness.tools import TOOLS

COMMANDS = dict(line.split(maxsplit=1) for line in (RELEASED / "commands.txt").read_text().splitlines())
# Wording and advice may improve, and a test case with no time of its own runs now.
FREE = ("messages", "notes", "fixes", "trace", "at")
# On update, 417756a showed no value where the controller reads Slurm's default.
MENDED = ("requeue",)


@pytest.fixture
def released(here):
    shutil.copytree(RELEASED, here.folder, dirs_exist_ok=True)
    (here.folder / "state").rename(here.folder / "tollgate")
    here.write(
        "etc/slurm.conf", f"ClusterName=capella\nStateSaveLocation={here.folder}\nJobCompType=jobcomp/tollgate\n"
    )
    return here


def collect(released, ledger):
    return released.json(f"collect --once --policy policy/policy.yaml --ledger {ledger}")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_prints_what_it_did(released, name):
    printed = released.run(COMMANDS[name], status=1 if "refuse" in name else 0).stdout
    saved = (RELEASED / "outputs" / name).read_text()
    if name.endswith(".json"):
        assert_keeps(json.loads(saved), json.loads(printed), FREE + MENDED)
    else:
        assert_keeps(list(csv.DictReader(saved.splitlines())), list(csv.DictReader(printed.splitlines())))


def test_the_journal_is_priced_by_the_recorded_cards(released):
    collect(released, "new.db")
    assert_keeps(saved_json("outputs/collected.json"), released.json("export --ledger new.db"), ["recorded"])


def test_the_ledger_goes_on_where_it_was(released):
    assert collect(released, "ledger.db")["added"] == 1
    released.run("refund --ledger ledger.db --job 2 --reason again")
    *earlier, late, refund = released.json("export --ledger ledger.db")["entries"]
    assert_keeps(saved_json("outputs/export.json")["entries"], earlier)
    assert (late["name"], late["exact"], refund["exact"]) == ("late", "6", "-5/2")


def test_status_reads_the_controllers_and_the_collectors_files(released):
    is_stale = time.time() - datetime.fromisoformat(saved_json("state/status.json")["heartbeat"]).timestamp() > 30
    status = released.json("status --ledger ledger.db", status=int(is_stale))
    assert_keeps(saved_json("state/status.json"), status["controller"], ["version"])
    assert_keeps(saved_json("ledger.db.status.json"), status["collector"], ["version"])
    assert status["counters"] is None  # that release has them in its metrics alone
    metrics = released.json("status --metrics --ledger ledger.db")["metrics"]
    assert 'tollgate_decisions_total{hook="submit",verdict="accept"} 7' in metrics


def sql(released, statement):
    with closing(sqlite3.connect(released.folder / "ledger.db", isolation_level=None)) as ledger:
        return ledger.execute(statement).fetchall()


def test_a_ledger_that_cannot_be_written_is_read_as_it_is(released):
    before = (released.folder / "ledger.db").read_bytes()
    released.run("report --ledger ledger.db --by period,parent --under physics --period open")
    released.run("close --ledger ledger.db 2026-01 --dry-run")
    released.run("refund --ledger ledger.db --job 2 --reason again --dry-run")
    assert (released.folder / "ledger.db").read_bytes() == before
    line = [shutil.which("tollgate"), "report", "--json", "--by=account,gpu_type", f"--ledger={RELEASED}/ledger.db"]
    printed = subprocess.run(line, user="nobody", capture_output=True, check=True).stdout
    assert_keeps(saved_json("outputs/report.json"), json.loads(printed))


def test_the_migration_survives_a_kill_before_any_of_its_writes(released):
    line = ["tollgate", "close", "2026-01", f"--ledger={released.folder}/ledger.db"]
    versions = []
    for write in range(1, 1000):
        shutil.copy(RELEASED / "ledger.db", released.folder)
        result = subprocess.run(["env", f"LD_PRELOAD={TOOLS}/killed_at_write.so", f"KILLED_AT_WRITE={write}", *line])
        assert_keeps(saved_json("outputs/export.json"), released.json("export --ledger ledger.db"))
        versions += sql(released, "PRAGMA user_version")[0]
        assert sql(released, "PRAGMA integrity_check") == [("ok",)]
        released.run("close --ledger ledger.db 2026-01")
        if result.returncode == 0:
            break
    assert versions == sorted(versions) and versions.count(1) > 10 and versions[-1] == 2


def test_an_amount_that_no_report_could_add_up_is_taken_back(released):
    columns = [name for _, name, *_ in sql(released, "PRAGMA table_info(entries)")]
    changed = {"id": "NULL", "numerator": f"'{'9' * 37}'", "denominator": "1", "kind": "'correction'", "revision": "1"}
    values = ", ".join(changed.get(name, f'"{name}"') for name in columns)
    sql(released, f"INSERT INTO entries SELECT {values} FROM entries WHERE job = '5_1'")
    assert "job 5_1 has an amount too large" in released.run("report --ledger ledger.db", 2).stderr
    released.run("refund --ledger ledger.db --job 5_1 --reason typo")
    assert released.json("report --ledger ledger.db --account chemistry")["totals"][0]["exact"] == "2"
