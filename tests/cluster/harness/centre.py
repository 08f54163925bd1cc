"""Clusters that share one ledger in PostgreSQL, each with its collector. A core costs 1 a second."""

import contextlib
import json
import shlex
from fractions import Fraction

from minislurm import paths, postgres, run, submitted_job, wait_until
from minislurm.daemons import Daemon

from .budgets import budget_policy
from .ledgers import JOBCOMP

FACTS = {
    "version": 1,
    "name": "alpha",
    "settings": {"gate": True, "def_mem_per_cpu": "100M"},
    "nodes": [{"names": "n[1-2]", "sockets": 2, "cores_per_socket": 16, "memory": "64G"}],
    "partitions": [{"name": "cpu", "nodes": "n[1-2]", "default": True, "max_time": "1h"}],
    "users": [{"name": "alice", "accounts": ["physics"]}, {"name": "bob", "accounts": ["physics"]}],
}


class Member:
    def __init__(self, name, conf, controller):
        self.name = name
        self.controller = controller
        self.state = controller.log.path.parents[1] / paths.STATE.name
        self.env = ["env", f"SLURM_CONF={conf}"]
        self.start_collector()

    def start_collector(self):
        log = paths.LOGS / f"collect-{self.name}.log"
        self.collector = Daemon(*self.env, "tollgate", "collect", log=log, user="slurm")

    def run(self, command, user="root", check=True):
        return run(*self.env, *shlex.split(command), user=user, check=check)

    def json(self, command, user="root"):
        result = self.run(f"tollgate {command} --json", user, check=False)
        return json.loads(result.stdout) if result.stdout else {}

    def submit(self, options, user="alice", script="exec sleep 600"):
        return submitted_job(self.run(f"sbatch --output=/dev/null {options} --wrap '{script}'", user)).id

    def jobs(self, states, options=""):
        return self.run(f"squeue --local --noheader --format=%i --states={states} {options}").stdout.split()

    def balance_row(self, account):
        return next(iter(self.json(f"balance --account={account}").get("rows", [])), {})

    def figures(self, account):
        row = self.balance_row(account)
        return row and (Fraction(row["balance"]), Fraction(row["held"]))

    def cancel_all(self):
        wait_until(lambda: self.run("scancel --partition=cpu", check=False).ok and not self.jobs("PD,R,CG"), "no jobs")


class Centre:
    def __init__(self, members, ledger):
        self.members = members
        self.first = members[0]
        self.ledger = ledger
        self._accounts = 0

    def states(self):
        return {it["cluster"]: it["state"] for it in self.first.json("clusters").get("clusters", [])}

    def new_account(self, amount=None, parent="root"):
        self._accounts += 1
        name = f"project{self._accounts}"
        run("sacctmgr", "--immediate", "add", "account", name, f"parent={parent}")
        run("sacctmgr", "--immediate", "add", "user", "alice,bob", f"account={name}")
        for member in self.members:
            wait_until(lambda it=member: name in it.run("scontrol show assoc_mgr users=bob flags=assoc").stdout, name)
        if amount is not None:
            self.grant(name, amount)
        return name

    def grant(self, account, amount, options=""):
        self.first.run(f"tollgate grant --account={account} --amount={amount} --reason=test {options}")
        entered = self.first.json(f"balance --account={account} --ledger={self.ledger}")["rows"][0]["granted"]
        for member in self.members:
            wait_until(lambda it=member: it.balance_row(account).get("granted") == entered, "the grant")

    def count(self, states, options=""):
        return sum(len(member.jobs(states, options)) for member in self.members)

    def entries(self):
        return self.first.json("export")["entries"]


@contextlib.contextmanager
def booted_centre(clusters, siblings, rules="[]"):
    ledger = postgres().new_ledger()
    policy = budget_policy(rules=rules).replace("billing:\n", f"billing:\n  ledger: {ledger}\n")
    cluster = clusters.boot(FACTS, policy, extra_conf=[JOBCOMP])
    others = [cluster.add_sibling(name) for name in siblings]
    members = [Member("alpha", paths.CONFIG / "slurm.conf", cluster.controller)]
    members += [Member(it.name, it.conf, it.controller) for it in others]
    centre = Centre(members, ledger)
    try:
        wait_until(lambda: list(centre.states().values()) == ["sharing"] * len(members), "the clusters to share")
        yield centre
    finally:
        for member in members:
            member.collector.kill()
            print(member.collector.log.tail())  # which pytest shows if a test has failed
