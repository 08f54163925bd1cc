"""Random users and admins on a small cluster, whose Slurm settings the seed picks too."""

import contextlib
import random
import time

from minislurm import paths, run, sbatch, submitted_job, wait_until
from minislurm.daemons import Daemon

from .audit import Audit, job_name
from .budgets import Bank, balance_row, budget_policy
from .ledgers import JOBCOMP

MOST_MINUTES = 10
MOST_CPUS = 8
MAX_MINUTES = {"main": 10, "short": 3, "long": 7 * 1440, "free": 10, "dynamic": 10}
ACCOUNTS = {"alice": "physics", "bob": "chemistry", "carol": "staff"}
PARENTS = {"physics": "science", "chemistry": "science"}
# Its own, and one for each task of an array that the gate then stops.
_LINES_A_REQUEST = 4
RULES = f"""
  - {{id: time, limit: {{time: {MOST_MINUTES}m}}}}
  - {{id: cpus, when: '!has(job.reservation)', limit: {{cpus: {MOST_CPUS}}}}}"""
FACTS = {
    "name": "testbed",
    "version": 1,
    "settings": {"gate": True, "def_mem_per_cpu": "10M"},
    "nodes": [
        {"names": "n[1-3]", "sockets": 1, "cores_per_socket": 16, "memory": "8G"},
        {"names": "d1", "sockets": 1, "cores_per_socket": 2, "memory": "8G", "features": ["dynamic"]},
    ],
    "partitions": [
        {"name": name, "nodes": "n[1-3]", "max_time": f"{MAX_MINUTES[name]}m", "default": name == "main"}
        for name in ("main", "short", "free")
    ],
    "qos": ["normal", "urgent", "noreserve", "walled"],
    "users": [{"name": name, "accounts": [account], "default_qos": "normal"} for name, account in ACCOUNTS.items()],
}


@contextlib.contextmanager
def dynamic_node(name, cpus):
    """It has the feature `dynamic`, and stays until its jobs are gone."""
    conf = f"CPUs={cpus} Boards=1 SocketsPerBoard=1 CoresPerSocket={cpus} ThreadsPerCore=1 RealMemory=8000"
    slurmd = Daemon(
        "slurmd", "-D", "-Z", "-N", name, "--conf", f"{conf} Feature=dynamic Port=17950", log=paths.LOGS / f"{name}.out"
    )
    try:
        slurmd.wait_ready(lambda: name in run("sinfo", "--noheader", "--Node", "--format=%N").stdout)
        yield
    finally:
        run("scancel", "--partition=dynamic")
        wait_until(lambda: run("scontrol", "delete", f"NodeName={name}", check=False).ok, f"{name} to be idle")
        slurmd.kill()


class Workload:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.accepted = 0
        self.diary = []
        self._over_minutes = self.random.choice([0, 0, 1])
        self._preempt_mode = self.random.choice([None, "CANCEL", "REQUEUE"])
        self._has_joined = False
        self._courses = 0
        self._long_jobs = set()
        self._clean_up = contextlib.ExitStack()

    def _conf(self):
        pick = self.random.choice
        scheduler = pick(["sched_interval=1", "sched_interval=1,bf_continue", "defer,sched_interval=-1"])
        return [
            JOBCOMP,
            f"SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,bf_interval=1,{scheduler}",
            f"OverTimeLimit={self._over_minutes}",
            *(["PreemptType=preempt/qos", f"PreemptMode={self._preempt_mode}"] if self._preempt_mode else []),
            "MaxNodeCount=8",
            "NodeSet=joined Feature=dynamic",
            "PartitionName=dynamic Nodes=joined MaxTime=10",
            f"PartitionName=long Nodes=n[1-3] MaxTime=7-0 {pick(['DefaultTime=3', 'DefaultTime=3', ''])}",
        ]

    @contextlib.contextmanager
    def on(self, clusters):
        conf = self._conf()
        policy = budget_policy(f"{{when_short: {self.random.choice(['wait', 'wait', 'wait', 'refuse'])}}}", RULES)
        self.cluster = clusters.boot(FACTS, policy, extra_conf=conf)
        wall = self.random.choice(["MaxWall=2", "MaxWall=7-0 Flags=PartitionTimeLimit", "MaxJobsPerUser=2"])
        self.diary += [*conf, policy, wall]
        for command in [
            "add account science",
            "modify account physics,chemistry set parent=science",
            "modify qos urgent set Preempt=normal",
            "modify qos noreserve set Flags=NoReserve",
            f"modify qos walled set {wall}",
        ]:
            run("sacctmgr", "--immediate", *command.split())
        self.bank = Bank()
        self._clean_up.callback(self.bank.collector.kill)
        site = {
            "most_time": MOST_MINUTES * 60,
            "most_cpus": MOST_CPUS,
            "over_time": self._over_minutes * 60,
            "kill_wait": 2,
            "free_partition": "free",
            "parents": PARENTS,
        }
        self.audit = Audit(site, MAX_MINUTES, self.bank.ledger)
        with self._clean_up:
            for account, amount in [("science", 6000), ("physics", 5000), ("chemistry", 2000)]:
                self.grant(account, amount)
            wait_until(lambda: (balance_row("chemistry") or {}).get("has_grants"), "the grants")
            yield self

    def _do(self, user, command):
        result = run(*command.split(), user=user, check=False)
        self.diary.append(f"{time.time():.1f} {user}: {command}: {result.status}")
        self.audit.requests += _LINES_A_REQUEST

    def _one_in(self, times):
        return self.random.randrange(times) == 0

    def grant(self, account, amount):
        self.audit.grants.append({"account": account, "amount": amount, "at": int(time.time())})
        self.bank.grant(account, amount)
        self.diary.append(f"{time.time():.1f} grant {amount} to {account}")

    def submit(self):
        pick = self.random.choice
        user = pick(["alice", "alice", "bob", "carol"])
        cpus = pick([1, 2, 4, 8, 8, 12])
        options = pick(["", "", "", "-p short,long", "-p main,free", "-p long", "-p free"]) + f" -c{cpus}"
        if self._one_in(8):
            cpus, options = pick([(16, "-p dynamic --exclusive"), (12, f"--reservation=course{self._courses} -c12")])
        minutes = pick([0, 0, 1, 1, 1, 2, 3, 10, 11])
        if minutes:
            options += f" -t{minutes}" + pick(["", "", "", " --time-min=1"])
        max_cost = pick([0] * 6 + [200, 1000, 5000])
        if max_cost:
            options += f" --max-cost={max_cost}"
        options += pick(["", "", "", " -q urgent", " -q noreserve", " -q walled", " --array=1-3", " --hold"])
        seconds = pick([0.1] * 12 + [1, 1, 2, 4, 200, 200])
        script = f"exec sleep {seconds}"
        name = job_name(max_cost, cpus, minutes)
        result = sbatch(f"{options} -N1 --requeue -o/dev/null -J{name}", user, script)
        self.diary.append(f"{time.time():.1f} {user}: sbatch {options} ({script}): {result.stdout.strip()}")
        self.audit.requests += _LINES_A_REQUEST
        if not result.ok:
            return
        self.accepted += 1
        self.audit.jobs.append(submitted_job(result).id)
        if seconds > 60:
            self._long_jobs.add(submitted_job(result).id)

    def _any_job(self, state):
        """Its id, owner, name and the time that it has run."""
        lines = run("squeue", "--noheader", "--array", f"--states={state}", "--format=%i %u %j %M").stdout.splitlines()
        return self.random.choice(lines).split() if lines else None

    def change_waiting_job(self):
        if not (found := self._any_job("PENDING")):
            return
        job, user, name, _ = found
        # The name no longer promises a limit, since Slurm may take only a part of an update.
        update = f"scontrol update JobId={job} Name={name.rsplit('-', 1)[0]}-time0"
        commands = [
            *(f"{update} TimeLimit={minutes}" for minutes in (0, 1, 2)),
            *(f"scontrol update JobId={job} Partition={name}" for name in ("long", "main", "free")),
            f"scontrol update JobId={job} Comment=again",
            f"scontrol hold {job}",
            *[f"scontrol release {job}"] * 3,
            *[f"scancel {job}"] * 2,
        ]
        self._do(user, self.random.choice(commands))

    def change_running_job(self):
        if not (found := self._any_job("RUNNING")):
            return
        job, user, _, used = found
        commands = [f"scancel {job}"]
        if used < "0:40":
            commands.append(f"scontrol update JobId={job} TimeLimit=1")
        # Slurm rewrites sacct's record of a run that is requeued after its end.
        if used < "0:40" and job.split("_")[0] in self._long_jobs:
            commands += [f"scontrol requeue {job}"] * 2
        self._do(user, self.random.choice(commands))

    def change_cluster(self):
        if not self._has_joined and self._one_in(2):
            self._has_joined = True
            self._clean_up.enter_context(dynamic_node("d2", self.random.choice([8, 16])))
            return
        if self._courses:
            self._do("root", f"scontrol update reservation=course{self._courses} EndTime=now+1")
        self._courses += 1
        people = f"Users={','.join(ACCOUNTS)} Flags=OVERLAP,IGNORE_JOBS"
        self._do(
            "root", f"scontrol create reservation=course{self._courses} Nodes=n3 StartTime=now Duration=30 {people}"
        )

    def drain(self):
        """Runs all that can start, and cancels long jobs while they are in the way."""

        def is_drained():
            reasons = set(run("squeue", "--noheader", "--states=PENDING", "--format=%r").stdout.split())
            if not reasons & {"None", "Priority", "Resources"}:
                return True
            for line in run("squeue", "--noheader", "--states=RUNNING", "--format=%i %M").stdout.splitlines():
                job, used = line.split()
                if used > "0:05":
                    self._do("root", f"scancel {job}")
            return False

        wait_until(is_drained, "the queue to drain", 600, least_pause=1)

    def wait_for_timeouts(self):
        """Of the jobs that run now with a limit of a minute."""

        def running():
            lines = run("squeue", "--noheader", "--states=RUNNING", "--format=%i %S %l").stdout.splitlines()
            return {line for line in lines if line.endswith(" 1:00")}

        first = running()
        wait_until(lambda: not first & running(), "jobs to time out", 600, least_pause=1)

    def step(self):
        chance = self.random.randrange(100)
        if chance < 70:
            self.submit()
        elif chance < 86:
            self.change_waiting_job()
        elif chance < 94:
            self.change_running_job()
        elif chance < 98:
            self.grant(self.random.choice(["physics", "chemistry", "science"]), self.random.choice([100, 500, 2000]))
        else:
            self.change_cluster()
