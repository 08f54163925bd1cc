"""A ledger in PostgreSQL: `import` against psql's \\copy, `report` against a GROUP BY, and a charge's delay."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from fractions import Fraction
from pathlib import Path

from clocks import compare
from ledger import GROUP_BY, HEADER, POLICY, ROUNDS, ROWS, Cost, cost_of, write_history
from minislurm import postgres

ACCOUNTS = max(ROWS // 100, 10)
CLUSTERS = [f"cluster{number}" for number in range(10)]
CHARGES = 10
TYPES = {"JobIDRaw": "bigint", "ElapsedRaw": "bigint", "Submit": "timestamp", "Start": "timestamp", "End": "timestamp"}
COLUMNS = ", ".join(f'"{name.lower()}" {TYPES.get(name, "text")}' for name in HEADER.strip().split("|"))


def psql(address, statement):
    return cost_of("psql", "--no-psqlrc", "-qAt", address, "-c", statement)


def one_round(bills):
    """The plain table has sacct's columns and no index. The other has the ledger's columns and indexes."""
    ledger = postgres().new_ledger()
    psql(ledger, f"CREATE TABLE jobs ({COLUMNS})")
    costs = {
        "\\copy": psql(ledger, "\\copy jobs FROM sacct.txt (FORMAT csv, DELIMITER '|', HEADER)"),
        "import": cost_of("tollgate", "import", "--policy=policy.yaml", f"--ledger={ledger}", "sacct.txt"),
    }
    psql(ledger, "CREATE TABLE alike (LIKE entries INCLUDING INDEXES)")
    psql(ledger, "\\copy entries TO entries.txt")
    costs["\\copy of entries"] = psql(ledger, "\\copy alike FROM entries.txt")
    psql(ledger, "DROP TABLE alike")
    psql(ledger, "VACUUM ANALYZE jobs, entries")
    costs["GROUP BY"] = psql(ledger, GROUP_BY)
    costs["GROUP BY of charges"] = psql(ledger, "SELECT account, count(*), sum(amount) FROM charges GROUP BY account")
    costs["report"] = cost_of("tollgate", "report", f"--ledger={ledger}", "--by=account", "--json")
    report = json.loads(Path("output").read_text())
    assert {row["account"]: Fraction(row["exact"]) for row in report["rows"]} == bills
    assert report["totals"][0]["runs"] == ROWS
    psql(ledger, "DROP TABLE jobs, entries CASCADE")
    return costs


def importing_and_reporting():
    bills = write_history(Path("sacct.txt"), ROWS)
    rounds = [one_round(bills) for _ in range(ROUNDS)]
    columns = {name: zip(*(costs[name] for costs in rounds)) for name in rounds[0]}
    best = {name: Cost(min(wall), min(cpu), max(memory)) for name, (wall, cpu, memory) in columns.items()}
    for ours, theirs, limit in (
        ("import", "\\copy", 3),
        ("import", "\\copy of entries", None),
        ("report", "GROUP BY", 2),
        ("report", "GROUP BY of charges", None),
    ):
        compare(f"{ours} / {theirs}, wall time", best[ours].wall * 1000, best[theirs].wall * 1000, "ms", at_most=limit)
    for name, memory in (("import", 50), ("report", 200)):
        compare(f"{name}: peak memory / the limit", best[name].megabytes, memory, "MB", at_most=1)


def start_collector(cluster, ledger):
    folder = Path(cluster).resolve()
    for name in ("tollgate", "journal"):
        (folder / name).mkdir(parents=True)
    (folder / "slurm.conf").write_text(f"ClusterName={cluster}\nStateSaveLocation={folder}\n")
    line = ["tollgate", "collect", "--policy=policy.yaml", f"--ledger={ledger}", f"--journal={folder}/journal"]
    # With no sacctmgr on the path, none waits for a slurmdbd.
    environment = {"SLURM_CONF": str(folder / "slurm.conf")}
    return subprocess.Popen(line, executable=shutil.which("tollgate"), env=environment, stderr=subprocess.DEVNULL)


def wait_for_balances(text):
    """Reads a file only when it has changed, so as to leave the cores to the collectors."""
    waiting = {Path(cluster, "tollgate/balances.jsonl"): None for cluster in CLUSTERS}

    def all_have_it():
        for path, seen in list(waiting.items()):
            waiting[path] = path.stat().st_mtime_ns if path.exists() else None
            if waiting[path] != seen and text.encode() in path.read_bytes():
                del waiting[path]
        return not waiting

    deadline = time.monotonic() + 300
    while not all_have_it():
        assert time.monotonic() < deadline, f"{list(waiting)} lack {text}"
        time.sleep(0.02)


def charge(number):
    """The seconds from a run's line in one cluster's journal until every cluster's balances have it."""
    cluster, user, end = CLUSTERS[number % len(CLUSTERS)], f"runner{number}", int(time.time()) - 60
    line = {"version": 1, "cluster": cluster, "job": str(number + 1), "raw_id": number + 1, "uid": 0, "user": user}
    line |= {"name": "x", "partition": "standard", "qos": "normal", "state": "COMPLETED", "tres": "cpu=1"}
    line |= {"started": True, "account": f"p{number}", "start": end - 3600, "end": end, "elapsed": 3600}
    began = time.monotonic()
    Path(cluster, f"journal/runs-{number}.jsonl").write_text(json.dumps(line, separators=(",", ":")) + "\n")
    wait_for_balances(f'"{user}"')
    return time.monotonic() - began


def spreading():
    """There are no controllers, so it ends at the files that they would read."""
    ledger = postgres().new_ledger()
    rows = "".join(f"a{index},p{index},9000,2025-01-01\n" for index in range(ACCOUNTS))
    Path("awards.csv").write_text("id,account,amount,from\n" + rows)
    cost_of("tollgate", "grant", f"--ledger={ledger}", "--policy=policy.yaml", "--file=awards.csv")
    collectors = [start_collector(cluster, ledger) for cluster in CLUSTERS]
    try:
        wait_for_balances(f'"p{ACCOUNTS - 1}"')
        seconds = [charge(number) for number in range(CHARGES)]
    finally:
        for collector in collectors:
            collector.terminate()
        for collector in collectors:
            collector.wait()
    note = f"the slowest of {CHARGES}; median {1000 * statistics.median(seconds):.0f} ms; {ACCOUNTS:,} accounts"
    compare("a charge in ten clusters' balances / 2 s", 1000 * max(seconds), 2000, "ms", at_most=1, note=note)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("policy.yaml").write_text(POLICY)
        importing_and_reporting()
        spreading()


if __name__ == "__main__":
    main()
