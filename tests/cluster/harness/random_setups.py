"""A random user, with the partitions, QOS, associations and rules that limit their jobs."""

import random

from minislurm import run

NODES = [
    {"names": "c[1-3]", "sockets": 2, "cores_per_socket": 4, "memory": "16000M"},
    {"names": "t[1-2]", "sockets": 1, "cores_per_socket": 6, "threads_per_core": 2, "memory": "24000M"},
    {"names": "g[1-2]", "sockets": 2, "cores_per_socket": 4, "memory": "32000M", "gres": ["gpu:big:4"]},
    {"names": "s1", "sockets": 1, "cores_per_socket": 8, "memory": "12000M", "gres": ["gpu:small:3"]},
]
GPU_TYPES = {"c[1-3]": [], "t[1-2]": [], "c[1-2],t1": [], "g[1-2]": ["big"], "g[1-2],s1": ["big", "small"]}
_TRES = {"cpu": (3, 20), "mem": (3000, 40000), "node": (1, 2), "gres/gpu": (0, 6), "gres/gpu:big": (1, 5)}
_TRES_ON_NODE = {"cpu": (2, 7), "mem": (2000, 14000), "gres/gpu": (1, 3)}
_RULE_LIMITS = {
    "time": (20, 3000, "m"),
    "nodes": (1, 2, ""),
    "cpus": (3, 20, ""),
    "cpus_per_node": (2, 7, ""),
    "cpus_per_task": (2, 7, ""),
    "gpus": (1, 6, ""),
    "gpus_per_node": (1, 3, ""),
    "memory": (3000, 40000, "MiB"),
    "memory_per_node": (2000, 14000, "MiB"),
    "array_size": (2, 15, ""),
}


class Setup:
    """Its names end in `number`, so several can be in one database."""

    def __init__(self, seed, number):
        self._random = random.Random(f"{seed} {number}")
        self.user = f"user{number}"
        self.accounts = [f"own{number}", f"other{number}"]
        self.qos = [f"usual{number}", f"extra{number}"]
        self._parent, self._partition_qos = f"faculty{number}", f"part{number}"
        self.partitions = {name: self._partition() for name in ("first", "second")}
        self.partitions["first"]["Default"] = self._random.choice(["YES", "YES", "NO"])
        self.database = [*self._qos_commands(), *self._association_commands()]
        self.rules = [self._rule(index) for index in range(self._random.randint(0, 3))]
        self.asked = self._some({"--account": self._random.choice(self.accounts), "--qos": self.qos[1]}, 0.15)

    def __str__(self):
        partitions = [f"PartitionName={name} {' '.join(_words(keys))}" for name, keys in self.partitions.items()]
        return "\n".join([*self.database, *partitions, *self.rules, " ".join(_words(self.asked))])

    def fill_database(self):
        for command in self.database:
            run("sacctmgr", "--immediate", *command.split())

    def create_partitions(self):
        for name, keys in self.partitions.items():
            run("scontrol", "create", f"PartitionName={name}", *_words(keys))

    def delete_partitions(self):
        for name in self.partitions:
            run("scontrol", "delete", f"PartitionName={name}")

    def _some(self, choices, chance):
        return {key: value for key, value in choices.items() if self._random.random() < chance}

    def _tres(self, ranges=_TRES):
        names = self._random.sample(sorted(ranges), self._random.randint(1, 2))
        return ",".join(f"{name}={self._random.randint(*ranges[name])}" for name in names)

    def _partition(self):
        between, choice = self._random.randint, self._random.choice
        limits = {"MaxNodes": between(2, 3), "MaxCPUsPerNode": between(3, 7), "QOS": self._partition_qos}
        memory = choice([{"MaxMemPerNode": between(3000, 14000)}, {"MaxMemPerCPU": between(1000, 3000)}])
        rare = {"MinNodes": 2, "DefaultTime": choice([0, 15]), "OverSubscribe": "EXCLUSIVE", **memory}
        access = [
            {"AllowGroups": choice(["users", "root"])},
            {choice(["AllowAccounts", "DenyAccounts"]): choice([*self.accounts, self._parent])},
            {choice(["AllowQos", "DenyQos"]): choice([*self.qos, "normal"])},
            choice([{"State": "DOWN"}, {"State": "DRAIN"}, {"State": "INACTIVE"}, {"RootOnly": "YES"}]),
            choice([{"ReqResv": "YES"}, {"Hidden": "YES"}]),
        ]
        keys = {"Nodes": choice(sorted(GPU_TYPES)), "MaxTime": choice([between(30, 4000), "UNLIMITED"])}
        keys |= self._some(limits, 0.3) | self._some(rare, 0.12)
        return keys | (self._random.choices(access, [2, 4, 4, 1, 1])[0] if self._random.random() < 0.45 else {})

    def _common_limits(self):
        between = self._random.randint
        return {
            "MaxWall": between(20, 3000),
            "GrpWall": between(500, 3000),
            "MaxTRES": self._tres(),
            "GrpTRES": self._tres(),
            "MaxTRESPerNode": self._tres(_TRES_ON_NODE),
            "MaxTRESMins": f"cpu={between(100, 3000)}",
            "GrpTRESRunMins": f"cpu={between(100, 3000)}",
            "GrpSubmitJobs": between(2, 15),
        }

    def _qos_commands(self):
        flags = ["DenyOnLimit", "OverPartQOS", "PartitionTimeLimit", "PartitionMaxNodes", "PartitionMinNodes"]
        for name in [*self.qos, self._partition_qos]:
            limits = {
                **self._common_limits(),
                "MaxTRESPerUser": self._tres(),
                "MaxTRESPerAccount": self._tres(),
                "MaxSubmitJobsPerUser": self._random.randint(2, 15),
                "Flags": ",".join(self._random.sample(flags, 2)),
            }
            rare = {
                "MinTRES": self._random.choice(["cpu=2", "gres/gpu=1"]),
                "LimitFactor": self._random.choice([2, 0.5]),
            }
            yield " ".join([f"add qos {name}", *_words(self._some(limits, 0.18) | self._some(rare, 0.08))])

    def _association_limits(self):
        limits = {**self._common_limits(), "MaxSubmitJobs": self._random.randint(2, 15)}
        return " ".join(_words(self._some(limits, 0.1)))

    def _association_commands(self):
        own, other = self.accounts
        yield f"add account {self._parent} {self._association_limits()}"
        yield f"add account {own} Parent={self._parent} {self._association_limits()}"
        yield f"add account {other}"
        for account, partition in [(own, ""), (other, ""), *self._some({own: "Partition=second"}, 0.2).items()]:
            qos = ",".join(self.qos[: self._random.choice([1, 2, 2])])
            yield (
                f"add user {self.user} Account={account} DefaultAccount={own} {partition} QOS={qos} "
                f"DefaultQOS={self.qos[0]} {self._association_limits()}"
            )

    def _rule(self, index):
        field = self._random.choice(sorted(_RULE_LIMITS))
        least, most, unit = _RULE_LIMITS[field]
        usual, excepted = (f"limit: {{{field}: {self._random.randint(least, most)}{unit}}}" for _ in range(2))
        scopes = ["partition: first", f"account: {self.accounts[0]}", f"qos: {self.qos[0]}", "gpu_type: big"]
        parts = {"match": f"{{{self._random.choice(scopes)}}}", "except": f"[{{user: {self.user}, {excepted}}}]"}
        if field in ("time", "memory_per_node"):
            parts["over"] = "cap"
        return ", ".join([f"id: r{index}", usual, *(f"{key}: {it}" for key, it in self._some(parts, 0.3).items())])


def _words(keys):
    return [f"{key}={value}" for key, value in keys.items()]
