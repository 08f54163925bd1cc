"""Jobs on two clusters while all daemons are killed in turn. TOLLGATE_SOAK_JOBS and TOLLGATE_SEED vary it."""

import os
import random
import re
import time
from fractions import Fraction

from harness.audit import Audit, job_name
from harness.centre import booted_centre
from harness.clusters import resume_nodes
from minislurm import postgres, wait_until

JOBS = int(os.environ.get("TOLLGATE_SOAK_JOBS", 100))
SITE = {"most_time": 3600, "most_cpus": 64, "over_time": 0, "kill_wait": 2, "free_partition": "free", "parents": {}}


def kill_collector(member):
    member.collector.kill()
    member.start_collector()


def kill_controller(member):
    """Slurm would forget the jobs since its last save, and give their ids to others."""
    marker = member.submit("--hold --time=1")
    state = member.controller.log.path.parents[1] / "state/job_state"
    member.run(f"scontrol update JobId={marker} Comment=saved-{marker}")
    wait_until(lambda: state.exists() and f"saved-{marker}".encode() in state.read_bytes(), "Slurm to save")
    member.controller.kill()
    member.controller.start()
    member.run(f"scancel {marker}")


def kill_database(member):
    with postgres().down(is_killed=True):
        member.run("squeue")


def test_after_kills_every_balance_is_the_ledgers_and_the_auditor_is_content(clusters, spoils_cluster):
    rng = random.Random(int(os.environ.get("TOLLGATE_SEED", 24)))
    with booted_centre(clusters, ["beta"]) as centre:
        audit = Audit(SITE, {"cpu": 60}, centre)
        accounts = [centre.new_account() for _ in range(3)]

        def grant(account, amount):
            audit.grants.append({"account": account, "amount": amount, "at": int(time.time()) - 1})
            centre.first.run(f"tollgate grant --account={account} --amount={amount} --reason=soak")

        for account in accounts:
            grant(account, 700)
            wait_until(lambda it=account: all(one.balance_row(it).get("has_grants") for one in centre.members), account)
        faults = [kill_collector, kill_database, kill_controller]
        for number in range(1, JOBS + 1):
            cpus, account = rng.choice([1, 1, 2, 4]), rng.choice(accounts)
            options = f"--account={account} --time=1 --cpus-per-task={cpus} --job-name={job_name(0, cpus, 1)}"
            audit.jobs.append(rng.choice(centre.members).submit(options, script=f"sleep {rng.choice([0, 1, 2])}"))
            if number % 25 == 0:
                faults[number // 25 % 3](rng.choice(centre.members))
                for account in accounts:
                    grant(account, 25)
                wait_until(lambda: resume_all(centre) and centre.count("PD") < 20, "the queues to shorten", 120)
        wait_until(lambda: resume_all(centre) and not centre.count("PD,R,CG"), "all jobs to end", 120)

        def unequal():
            left = {name: sum(it["amount"] for it in audit.grants if it["account"] == name) for name in accounts}
            for entry in centre.entries():
                left[entry["account"]] = left.get(entry["account"], 0) - Fraction(entry["exact"])
            return [
                (it.name, name) for it in centre.members for name in accounts if it.figures(name) != (left[name], 0)
            ]

        wait_until(lambda: not unequal(), "every balance to be the ledger's")
        try:
            wait_until(lambda: not audit.breaches(), "the auditor", 20)
        finally:
            for breach in audit.breaches():
                job = re.search(r"job (\d+)", breach)[1]
                print(breach, [it for it in audit.seen["runs"] + centre.entries() if str(it["job"]) == job])
                for member in centre.members:
                    print(*re.findall(rf".*(?:JobId=|job ){job}\b.*|.*Running as.*", member.controller.log.text()), sep="\n")
        assert len(audit.seen["runs"]) >= JOBS
        print(f"{JOBS} jobs, {len(audit.seen['runs'])} runs, {len(audit.seen['charges'])} charges, {JOBS // 25} kills")


def resume_all(centre):
    for member in centre.members:
        resume_nodes(*member.env)
    return True
