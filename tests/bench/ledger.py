"""`import` against sqlite3's .import, `report` against a GROUP BY, and `close`."""

import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter, namedtuple
from fractions import Fraction
from pathlib import Path

from clocks import compare

ROWS = int(os.environ.get("TOLLGATE_BENCH_ROWS", 1_000_000))
ROUNDS = 3
HEADER = "JobID|JobIDRaw|Cluster|User|Account|Partition|QOS|State|Submit|Start|End|ElapsedRaw|AllocTRES\n"
POLICY = """\
version: 1
site: Bench
timezone: Europe/Berlin
billing:
  unit: SU
  cards:
    - minimum: 1m
      prices:
        - match: {partition: scavenger}
          per_hour: {}
        - match: {partition: small}
          per_hour: max(job.cpus, ceil(job.memory / 2GiB))
        - combine: max
          per_hour: {cpu: 1, memory: 1/4, gpu:h100: 144, gpu:a100: 48, gpu:slice: 48/7}
      factors:
        - {match: {state: NODE_FAIL}, times: 0}
"""
GPU_PRICES = {"h100": 144, "a100": 48, "slice": Fraction(48, 7)}
STATES = ["COMPLETED"] * 15 + ["FAILED", "FAILED", "TIMEOUT", "CANCELLED by 1000", "NODE_FAIL"]
GROUP_BY = "SELECT Account, count(*), sum(ElapsedRaw) FROM jobs GROUP BY Account"

Cost = namedtuple("Cost", "wall cpu megabytes")


def job_shape(chance):
    """A partition, AllocTRES, and the price of an hour, worked out here by itself."""
    partition = chance.choice(["standard", "standard", "small", "gpu", "scavenger"])
    cpus, gibibytes = chance.randint(1, 128), chance.randint(1, 512)
    rate, gpus = max(cpus, Fraction(gibibytes, 4)), ""
    if partition == "gpu":
        kind, count = chance.choice(list(GPU_PRICES)), chance.randint(1, 4)
        rate, gpus = max(rate, count * GPU_PRICES[kind]), f"gres/gpu:{kind}={count},gres/gpu={count},"
    rate = {"scavenger": 0, "small": max(cpus, -(-gibibytes // 2))}.get(partition, rate)
    return partition, f"billing={int(rate)},cpu={cpus},{gpus}mem={gibibytes}G,node=1", rate


def write_history(path, rows):
    """Gives each account's bill. A quarter of the jobs are array tasks."""
    chance = random.Random(5)
    shapes = [job_shape(chance) for _ in range(5000)]
    # In 28ths of an SU, which keeps the sums in whole numbers.
    shapes = [(partition, tres, int(rate * 28)) for partition, tres, rate in shapes]
    bills = Counter()
    os.environ["TZ"] = "Europe/Berlin"
    time.tzset()
    with path.open("w") as file:
        file.write(HEADER)
        for index in range(rows):
            number, user, state = 5_000_000 + index, chance.randrange(2000), chance.choice(STATES)
            job = f"{number - index % 100}_{index % 100}" if index % 400 < 100 else number
            partition, tres, rate = chance.choice(shapes)
            submit, wait, elapsed = 1_735_689_600 + 30 * index, chance.randrange(7200), int(10 ** (5 * chance.random()))
            instants = submit, submit + wait, submit + wait + elapsed
            times = "|".join(time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(each)) for each in instants)
            owner = f"user{user}|project{user % 200}"
            file.write(f"{job}|{number}|alpha|{owner}|{partition}|normal|{state}|{times}|{elapsed}|{tres}\n")
            bills[f"project{user % 200}"] += 0 if state == "NODE_FAIL" else rate * max(elapsed, 60)
    return {account: Fraction(bill, 28 * 3600) for account, bill in bills.items()}


def cost_of(*words):
    with open("output", "w") as output:
        began = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(words, stdout=output).pid, 0)
    assert status == 0, words
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def one_round(rows, bills):
    for database in ("plain.db", "ledger.db"):
        Path(database).unlink(missing_ok=True)
    costs = {
        ".import": cost_of("sqlite3", "plain.db", ".import sacct.txt jobs"),
        "import": cost_of("tollgate", "import", "--policy=policy.yaml", "--ledger=ledger.db", "sacct.txt"),
        "GROUP BY": cost_of("sqlite3", "plain.db", GROUP_BY),
        "report": cost_of("tollgate", "report", "--ledger=ledger.db", "--by=account", "--json"),
    }
    report = json.loads(Path("output").read_text())
    assert {row["account"]: Fraction(row["exact"]) for row in report["rows"]} == bills
    assert report["totals"][0]["runs"] == rows
    return costs


def measure(rows):
    """The least times and the most memory of all rounds."""
    bills = write_history(Path("sacct.txt"), rows)
    rounds = [one_round(rows, bills) for _ in range(ROUNDS)]
    columns = {name: zip(*(costs[name] for costs in rounds)) for name in rounds[0]}
    best = {name: Cost(min(wall), min(cpu), max(memory)) for name, (wall, cpu, memory) in columns.items()}
    sizes = ", ".join(f"{name} {os.path.getsize(name) / 1e6:.0f} MB" for name in ("sacct.txt", "ledger.db"))
    times = ", ".join(f"{name} {best[name].cpu / rows * 1e6:.2f} µs" for name in ("import", "report"))
    print(f"{rows:>9,} rows: CPU time a row: {times}; {sizes}")
    return best


def closing():
    """Grows the ledger fivefold with copies of its rows, and closes one month after another."""
    columns = subprocess.check_output(
        ["sqlite3", "ledger.db", "SELECT name FROM pragma_table_info('entries')"], text=True
    )
    for copy in range(1, 5):
        changed = {"id": "NULL", "job": f"'{copy}' || job", "raw_id": "NULL"}
        values = ", ".join(changed.get(name, f'"{name}"') for name in columns.split())
        cost_of("sqlite3", "ledger.db", f"INSERT INTO entries SELECT {values} FROM entries WHERE id <= {ROWS}")
    cost_of("sync")
    months = [f"2025-0{month}" for month in range(1, 6)]
    closes = [cost_of("tollgate", "close", "--ledger=ledger.db", month).wall for month in months]
    reports = [cost_of("tollgate", "report", "--ledger=ledger.db", f"--period={month}").wall for month in months]
    compare("close / report on the month", *(1000 * statistics.median(it) for it in (closes, reports)), "ms", at_most=1)


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("policy.yaml").write_text(POLICY)
        small, _, large = (measure(ROWS * tenths // 10) for tenths in (1, 3, 10))
        closing()
    for ours, theirs, limit, memory in (("import", ".import", 3, 50), ("report", "GROUP BY", 2, 200)):
        for clock in ("wall", "cpu"):
            figures = (getattr(large[name], clock) * 1000 for name in (ours, theirs))
            compare(f"{ours} / {theirs}, {clock} time", *figures, "ms", at_most=limit)
        compare(f"{ours}: peak memory / the limit", large[ours].megabytes, memory, "MB", at_most=1)
        growth = large[ours].cpu * 1000, small[ours].cpu * 1000
        compare(f"{ours}: all rows / a tenth, cpu time", *growth, "ms", at_most=12)


if __name__ == "__main__":
    main()
