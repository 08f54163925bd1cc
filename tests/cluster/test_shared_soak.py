"""Jobs on two clusters while all daemons are killed in turn. TOLLGATE_SOAK_JOBS and TOLLGATE_SEED vary it."""

import json
import os
import random
import re
import time
from collections import defaultdict
from fractions import Fraction

from harness.audit import Audit, job_name
from harness.centre import booted_centre
from harness.clusters import mend_what_slurm_forgot
from minislurm import postgres, wait_until

JOBS = int(os.environ.get("TOLLGATE_SOAK_JOBS", 75))
JOBS_BETWEEN_KILLS = 25
FUNDS = 700
SITE = {"most_time": 3600, "most_cpus": 64, "over_time": 0, "kill_wait": 2, "free_partition": "free", "parents": {}}


class AuditAfterKills(Audit):
    """A controller that is killed forgets that a job has ended. It then ends that run a second time, or runs the job
    again, and sacct keeps only the last word. So for those jobs the runs are the first ends in the journal.
    """

    def ended_twice(self):
        ends = defaultdict(list)
        for member in self.ledger.members:
            for segment in sorted((member.state / "tollgate/journal").glob("runs-*")):
                for line in map(json.loads, segment.read_text().split("\n")[:-1]):
                    ends[line["job"]].append(line)
        return {job: lines for job, lines in ends.items() if len(lines) > 1}

    def _runs(self):
        ended_twice, in_sacct = self.ended_twice(), list(super()._runs())
        yield from (it for it in in_sacct if it[0] not in ended_twice)
        for job, run in dict(in_sacct).items():
            for line in {it["start"]: it for it in reversed(ended_twice.get(job, [])) if it["started"]}.values():
                yield job, run | {key: line[key] for key in ("state", "start", "end")}


def kill_collector(member, rng):
    member.collector.kill()
    time.sleep(rng.random())
    member.start_collector()


def kill_controller(member, rng):
    """Some time after a save. Slurm would forget the jobs submitted since that, and give their ids to others."""
    marker = member.submit("--hold --time=1")
    state = member.state / "job_state"
    member.run(f"scontrol update JobId={marker} Comment=saved-{marker}")
    wait_until(lambda: state.exists() and f"saved-{marker}".encode() in state.read_bytes(), "Slurm to save")
    time.sleep(2 * rng.random())
    member.controller.kill()
    member.controller.start()
    member.run(f"scancel {marker}")


def kill_database(_member, rng):
    with postgres().down(is_killed=True):
        time.sleep(2 * rng.random())


def wait_for_queues(centre, states, most):
    def are_short():
        for member in centre.members:
            mend_what_slurm_forgot(*member.env)
        return centre.count(states) <= most

    wait_until(are_short, f"at most {most} jobs in {states}", 120, least_pause=0.2)


def balances(audit, centre):
    left = defaultdict(Fraction)
    for grant in audit.grants:
        left[grant["account"]] += grant["amount"]
    for entry in centre.entries():
        left[entry["account"]] -= Fraction(entry["exact"])
    return left


def top_up(audit, centre, accounts):
    left = balances(audit, centre)
    for account in accounts:
        if amount := int(FUNDS - left[account]):
            audit.grants.append({"account": account, "amount": amount, "at": int(time.time()) - 1})
            centre.first.run(f"tollgate grant --account={account} --amount={amount} --reason=soak")


def print_records(audit, centre, job):
    print(*(it for it in audit.seen["runs"] + centre.entries() if str(it["job"]) == job), sep="\n")
    for member in centre.members:
        print(*re.findall(rf".*(?:JobId=|job ){job}\b.*|.*Running as.*", member.controller.log.text()), sep="\n")


def test_after_kills_every_balance_is_the_ledgers_and_the_auditor_is_content(clusters, spoils_cluster):
    rng = random.Random(int(os.environ.get("TOLLGATE_SEED", 24)))
    with booted_centre(clusters, ["beta"]) as centre:
        audit = AuditAfterKills(SITE, {"cpu": 60}, centre)
        accounts = [centre.new_account() for _ in range(3)]
        top_up(audit, centre, accounts)
        wait_until(lambda: all(it.balance_row(accounts[-1]).get("has_grants") for it in centre.members), "the grants")
        faults = [kill_database, kill_controller, kill_collector]
        for number in range(1, JOBS + 1):
            cpus, account = rng.choice([1, 1, 2, 4]), rng.choice(accounts)
            options = f"--account={account} --time=1 --cpus-per-task={cpus} --job-name={job_name(0, cpus, 1)}"
            audit.jobs.append(rng.choice(centre.members).submit(options, script=f"sleep {rng.choice([0, 1, 2])}"))
            if number % JOBS_BETWEEN_KILLS == 0:
                faults[number // JOBS_BETWEEN_KILLS % 3](rng.choice(centre.members), rng)
                top_up(audit, centre, accounts)
                wait_for_queues(centre, "PD", 20)
        wait_for_queues(centre, "PD,R,CG", 0)

        def are_equal():
            left = balances(audit, centre)
            return all(it.figures(name) == (left[name], 0) for it in centre.members for name in accounts)

        wait_until(are_equal, "every balance to be the ledger's")
        try:
            wait_until(lambda: not audit.breaches(), "the auditor", 20)
        finally:
            for breach in audit.breaches():
                print(breach)
                for job in re.findall(r"job (\d+)", breach):
                    print_records(audit, centre, job)
        assert {str(it["job"]) for it in audit.seen["charges"]} == set(audit.jobs)
        kills, runs, twice = JOBS // JOBS_BETWEEN_KILLS, len(audit.seen["runs"]), len(audit.ended_twice())
        print(f"{JOBS} jobs, {kills} kills, {runs} runs, {len(audit.seen['charges'])} charges, {twice} ended twice")
