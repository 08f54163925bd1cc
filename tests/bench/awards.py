"""`grant --file` with 10,000 awards, on a ledger of 5 million entries in as many accounts."""

import os
import tempfile
from pathlib import Path

from clocks import compare
from ledger import POLICY, cost_of

ROWS = int(os.environ.get("TOLLGATE_BENCH_ROWS", 5_000_000))
AWARDS = 10_000
RUN = "JobID|Account|Partition|State|Start|ElapsedRaw|AllocTRES\n1|p0|standard|COMPLETED|1735732800|3600|cpu=3,node=1\n"


def make_ledger():
    """Copies of one run, spread over the accounts and a year."""
    Path("policy.yaml").write_text(POLICY)
    Path("run.txt").write_text(RUN)
    Path("tree.csv").write_text("account,parent\n" + "".join(f"p{index},root\n" for index in range(AWARDS)))
    cost_of("tollgate", "import", "--ledger=ledger.db", "--policy=policy.yaml", "run.txt")
    cost_of("tollgate", "accounts", "--ledger=ledger.db", "--file=tree.csv")
    cost_of("sqlite3", "ledger.db", "SELECT name FROM pragma_table_info('entries')")
    changed = {"id": "NULL", "job": "10000000 + value", "account": f"'p' || (value * 7919 % {AWARDS})"}
    changed |= {name: f'run."{name}" + value * 31000000 / {ROWS}' for name in ("start", "end")}
    values = ", ".join(changed.get(name, f'run."{name}"') for name in Path("output").read_text().split())
    rows = f"SELECT {values} FROM generate_series(2, {ROWS}), (SELECT * FROM entries WHERE id = 1) AS run"
    cost_of("sqlite3", "ledger.db", f"INSERT INTO entries {rows}")
    cost_of("sync")


def feed(what, extended):
    rows = (
        f"a{index},p{index},9000,2025-01-01,{2091 if index < extended else 2090}-12-31\n" for index in range(AWARDS)
    )
    Path("awards.csv").write_text("id,account,amount,start_date,end_date\n" + "".join(rows))
    cost = cost_of("tollgate", "grant", "--ledger=ledger.db", "--policy=policy.yaml", "--file=awards.csv")
    compare(f"{what} / 2 s", 1000 * cost.wall, 2000, "ms", at_most=1)
    compare(f"{what}: memory / the limit", cost.megabytes, 100, "MB", at_most=1)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_ledger()
        feed("all new", 0)
        feed("none changed", 0)
        feed("100 extended", 100)


if __name__ == "__main__":
    main()
