"""Each accounting command on a ledger of 200,000 runs, and on one of a tenth. It needs no cluster."""

import json
import os
import random
import shutil
import tempfile
from pathlib import Path

from clocks import compare
from ledger import HEADER, POLICY, STATES, cost_of, job_shape

ROWS = int(os.environ.get("TOLLGATE_BENCH_ROWS", 200_000))
ROUNDS = 2
ACCOUNTS, FACULTIES, USERS = 150, 10, 1500
FIRST_JOB = 5_000_000
# The runs start in January and February 2025.
BEGINS, SPAN = 1_735_689_600, 58 * 86_400

# Each must answer within a second.
USUAL = {
    "report": "report --by=account",
    "report, a user's": "report --user=user7 --by=month",
    "report, a job": f"report --job={FIRST_JOB}",
    "report, a faculty's page": "report --under=faculty3 --html",
    "export, a month": "export --period=2025-02",
    "balance": "balance",
    "balance, an account": "balance --account=project7",
    "grant": "grant --policy=policy.yaml --account=project7 --amount=100 --reason=bench",
    "grant --list": "grant --list",
    "transfer": "transfer --policy=policy.yaml --account=project7 --to-account=project8 --amount=1 --reason=bench",
    "refund": "refund --state=COMPLETED --account=project7 --reason=bench",
    "debit": "debit --policy=policy.yaml --account=project7 --amount=1 --reason=bench",
    "close": "close 2025-03",
    "statements": "statements --policy=policy.yaml --period=2025-02 --out=statements",
    "accounts": "accounts",
    "replay, a month": "replay --policy=policy.yaml --period=2025-02",
    "collect --once": "collect --once --policy=policy.yaml --journal=journal",
}
# These give or price every run, so only their growth is bounded.
WHOLE = {
    "export, all": "export",
    "replay, all": "replay --policy=policy.yaml",
}


def tollgate(line, ledger):
    return cost_of("tollgate", *line.split(), f"--ledger={ledger}")


def write_runs(rows):
    chance = random.Random(7)
    shapes = [job_shape(chance) for _ in range(2000)]
    with open("sacct.txt", "w") as file:
        file.write(HEADER)
        for index in range(rows):
            job, user, (partition, tres, _) = FIRST_JOB + index, chance.randrange(USERS), chance.choice(shapes)
            start, elapsed = BEGINS + index * SPAN // rows, int(10 ** (5 * chance.random()))
            owner, times = f"user{user}|project{user % ACCOUNTS}", f"{start - 60}|{start}|{start + elapsed}|{elapsed}"
            file.write(f"{job}|{job}|alpha|{owner}|{partition}|normal|{chance.choice(STATES)}|{times}|{tres}\n")


def write_journal():
    """A hundred runs that the ledger lacks."""
    run = {"version": 1, "cluster": "alpha", "uid": 1007, "user": "user7", "account": "project7", "qos": "normal"}
    run |= {"partition": "standard", "state": "COMPLETED", "tres": "cpu=1,mem=1000M,node=1", "started": True}
    run |= {"name": "late", "start": BEGINS + SPAN, "end": BEGINS + SPAN + 60, "elapsed": 60}
    lines = (json.dumps(run | {"job": str(job), "raw_id": job}) + "\n" for job in range(1, 101))
    Path("journal").mkdir()
    Path("journal/runs-20250301T000000.000000Z-bench0.jsonl").write_text("".join(lines))


def make_ledger(rows):
    """The projects are below faculties. Both have monthly grants, and two months are closed."""
    parents = {f"project{index}": f"faculty{index % FACULTIES}" for index in range(ACCOUNTS)}
    parents |= {f"faculty{index}": "root" for index in range(FACULTIES)}
    Path("tree.csv").write_text("Account,Parent\n" + "".join(f"{name},{above}\n" for name, above in parents.items()))
    grants = (f"{name},{name},1000000,2025-01-01,month\n" for name in parents)
    Path("grants.csv").write_text("id,account,amount,from,every\n" + "".join(grants))
    write_runs(rows)
    Path("made.db").unlink(missing_ok=True)
    tollgate("import --policy=policy.yaml sacct.txt", "made.db")
    tollgate("accounts --file=tree.csv --at=2025-01-01", "made.db")
    tollgate("grant --policy=policy.yaml --file=grants.csv", "made.db")
    tollgate("close 2025-02", "made.db")


def measure(rows):
    """The least milliseconds of each command. Every round starts from the same ledger."""
    make_ledger(rows)
    times = {name: [] for name in USUAL | WHOLE}
    for _ in range(ROUNDS):
        shutil.copy("made.db", "ledger.db")
        os.sync()
        for name, line in (USUAL | WHOLE).items():
            times[name].append(1000 * tollgate(line, "ledger.db").wall)
    return {name: min(each) for name, each in times.items()}


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("policy.yaml").write_text(POLICY)
        write_journal()
        small, large = measure(ROWS // 10), measure(ROWS)
    for name in USUAL | WHOLE:
        compare(f"{name}: all / a tenth", large[name], small[name], "ms", at_most=15)
    for name in USUAL:
        compare(f"{name} / a second", large[name], 1000, "ms", at_most=1)


if __name__ == "__main__":
    main()
