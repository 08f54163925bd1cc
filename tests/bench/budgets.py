"""What budgets cost the controller, with 10,000 accounts, 5 million entries and 100,000 queued jobs."""

import re
import statistics
import time
from pathlib import Path

from clocks import compare, install_clocks, pairs
from gate import GATE, LOADING, SCHEDULERS, passes, quiet_pass
from harness.budgets import balance_row
from harness.gate import STATE
from harness.ledgers import JOBCOMP, Ledger
from harness.tools import TOOLS, flood
from minislurm import Cluster, Site, paths, run, sbatch, submitted_job, wait_until
from minislurm.daemons import Daemon
from scale import CONF, time_hook

ACCOUNTS = ["physics", "staff", *(f"project{number}" for number in range(9_998))]
IMPORTED = 250_000
COPIES = 20
JOBS = 100_000
PAIRS = 8
WITHOUT = """\
version: 1
timezone: UTC
rules:
  - {id: cores, limit: {cpus_per_node: 56}}
  - {id: walltime, default: {time: 8h}, limit: {time: 24h}}
billing:
  unit: SU
  cards:
    - prices:
        - per_hour: {cpu: 1, gpu: 48}
"""
WITH = WITHOUT + "  budgets: {when_short: wait}\n"


def filled_ledger():
    ledger = Ledger()
    grants = [f"g-{account},{account},100000000,2025-01-01" for account in ACCOUNTS]
    file = ledger.path.with_name("grants.csv")
    file.write_text("\n".join(["id,account,amount,from", *grants, ""]))
    rows = ["JobID|Cluster|User|Account|Partition|State|Start|End|ElapsedRaw|AllocTRES"]
    for index in range(IMPORTED):
        start, owner = 1_740_000_000 + 100 * index, index % len(ACCOUNTS)
        times = "|".join(time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(it)) for it in (start, start + 700))
        rows.append(f"{index + 10**6}|old|user{owner}|{ACCOUNTS[owner]}|capella|COMPLETED|{times}|700|cpu=3,node=1")
    ledger.json("import", "-", stdin="\n".join([*rows, ""]))
    names = run("sqlite3", ledger.path, "SELECT name FROM pragma_table_info('entries')", user="slurm").stdout.split()
    for copy in range(1, COPIES):
        values = ", ".join({"id": "NULL", "job": f"'{copy}' || job"}.get(name, f'"{name}"') for name in names)
        run("sqlite3", ledger.path, f"INSERT INTO entries SELECT {values} FROM entries LIMIT {IMPORTED}", user="slurm")
    ledger.json("grant", f"--file={file}", "--reason=award")
    return ledger


def kilobytes_of(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def time_publishing(ledger):
    """From a job's end in the journal to its charge in the file of balances."""
    pid = run("pgrep", "--full", "^tollgate collect").stdout.strip()

    def megabytes_read():
        return int(run("cat", f"/proc/{pid}/io", user="slurm").stdout.split()[1]) / 1e6

    before, seconds = megabytes_read(), []
    for _ in range(7):
        job = submitted_job(sbatch("-p capella-interactive -t1", "alice", "true"))
        wait_until(lambda: job.record()["JobState"] == "COMPLETED", "the job")
        began = time.monotonic()
        wait_until(lambda: f'"{job.id}"' in (STATE / "balances.jsonl").read_text(), "the charge")
        seconds.append(time.monotonic() - began)
    compare("publishing a charge, at worst / the target", max(seconds), 2, "s", at_most=1)
    compare("read for 7 charges / the ledger", megabytes_read() - before, ledger.path.stat().st_size / 1e6, "MB")


def hold_and_release(ledger):
    """Takes away the funds of alice's jobs, and gives them back."""

    def waiting_for_funds():
        return run("squeue", "--noheader", "--account=physics", "--format=%r").stdout.count("waits for funds")

    options = ["--account=physics", "--amount=100000000", "--reason=benchmark"]
    ledger.json("debit", *options)
    wait_until(lambda: waiting_for_funds() >= JOBS // 2, "the jobs to wait for funds", 300, least_pause=2)
    ledger.json("credit", *options)
    wait_until(lambda: waiting_for_funds() == 0, "the jobs to be released", 300, least_pause=2)


def main():
    install_clocks()
    extra = [*CONF, JOBCOMP, GATE, "MaxJobCount=200000"]
    with Cluster(Site("capella").facts(), WITH, stock=True, extra_conf=extra) as cluster:
        conf = paths.CONFIG / "slurm.conf"
        common = conf.read_text()

        def restart_with(policy, parameters):
            cluster.controller.stop()
            paths.POLICY.write_text(policy)
            conf.write_text(f"{common}{parameters}\n")
            cluster.controller.start()

        ledger = filled_ledger()
        collector = Daemon("tollgate", "collect", "--ledger", ledger.path, log=paths.LOGS / "collect.log", user="slurm")
        wait_until(lambda: (balance_row("physics") or {}).get("has_grants"), "the balances", 300)
        time_publishing(ledger)
        submitted_job(sbatch("-N2 --gres=gpu:4 -t 24:00:00", "bob", "exec sleep 86400")).started()
        restart_with(WITH, LOADING)
        assert not any(reply.errno for reply in flood(JOBS // 2, ["waiting"], ["alice", "carol"]))

        figures = {name: {WITH: [], WITHOUT: []} for name in (*SCHEDULERS, "hook", "memory")}
        for policy in [WITH, WITHOUT, WITHOUT, WITH] * (PAIRS // 2):
            for section, parameters in SCHEDULERS.items():
                restart_with(policy, parameters)
                figures[section][policy] += passes(section)
            restart_with(policy, LOADING)
            time.sleep(10)  # until the queue is priced
            figures["hook"][policy] += time_hook(50)
            figures["memory"][policy].append(kilobytes_of(cluster.controller.pid()) / 1000)
        typical = {
            name: [*map(quiet_pass if name in SCHEDULERS else statistics.median, both.values())]
            for name, both in figures.items()
        }
        compare("submit hook: budgets / none", *typical["hook"], "µs", at_most=1.5)
        for section in SCHEDULERS:
            compare(f"{section}: budgets / none", *typical[section], "ms", at_most=1.1)
        compare("more memory / the limit", typical["memory"][0] - typical["memory"][1], 50, "MB", at_most=1)

        cluster.controller.stop()
        cluster.controller.start(f"LD_PRELOAD={TOOLS}/lock_clock.so")
        time.sleep(15)
        time_hook(50)
        hold_and_release(ledger)
        longest = max(end - start for start, end in pairs("locks")) / 1e6
        compare("longest hold of locks / a main pass", longest, typical["Main schedule"][1], "ms", at_most=1)
        collector.kill()
        cluster.controller.kill()
        run("pkill", "sleep", check=False)


if __name__ == "__main__":
    main()
