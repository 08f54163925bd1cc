"""The commands that read a policy, on a usual site and on one with ten times its rules, cases, rows and so on."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from clocks import compare

USUAL = {"rules": 200, "cases": 100, "rows": 500, "partitions": 8, "users": 500}
CLUSTER = "--cluster cluster.yaml"
BOTH = f"--policy policy.yaml {CLUSTER}"
COMMANDS = {
    "check": f"check policy.yaml {CLUSTER}",
    "test": "test .",
    "explain": f"explain {BOTH} -- sbatch -t 60",
    "eval": f"eval job.most.cpus {BOTH} -- sbatch -n 4",
    "price": f"price {BOTH} --partition part1 --tres cpu=4,mem=8G --elapsed 1h --user user1",
    "weights": f"weights {BOTH}",
    "publish": f"publish {BOTH}",
    "diff": f"diff old/policy.yaml policy.yaml {CLUSTER}",
    "apply": f"apply policy.yaml --dry-run --policy old/policy.yaml {CLUSTER}",
    "init": f"init {CLUSTER}",
    "schema": "schema",
}
RULES = [
    "match: {{account: project{index}}}, limit: {{time: {number}h}}",
    "match: {{user: user{index}}}, default: {{time: {number}m}}",
    "when: 'job.comment == \"c{index}\" && job.most.cpus > {number}', refuse: '${{job.cpus}} is a lot.'",
    "when: 'job.gpus > 0 && job.name.startsWith(\"n{index}-\")', limit: {{memory_per_gpu: {number}GiB}}",
    "when: 'job.work_dir.startsWith(\"/data/p{index}/\") && job.time > {number}h', warn: Use scratch.",
]


def items(key, lines, indent=""):
    return f"{indent}{key}:\n" + "".join(f"{indent}  - {{{line}}}\n" for line in lines)


def policy(hours, rules, rows, partitions, **_):
    table = "".join(f"    project{index}: {64 + index % 64}\n" for index in range(rows))
    general = [
        f"id: walltime, default: {{time: 1h}}, limit: {{time: {hours}h}}",
        "id: cpus, when: job.account in tables.cpus, limit: {cpus: '${tables.cpus[job.account]}'}",
    ]
    special = [
        f"id: r{index}, " + RULES[index % len(RULES)].format(index=index, number=20 + index % 9)
        for index in range(rules)
    ]
    prices = [
        f"match: {{partition: part{index}}}, per_hour: {{cpu: {index + 1}, gpu: 9}}" for index in range(partitions)
    ]
    billing = "billing:\n  unit: SU\n  cards:\n    - from: 2020-01-01\n" + items("prices", prices, " " * 6)
    return f"version: 1\ntables:\n  cpus:\n{table}{billing}" + items("rules", special + general)


def cluster(partitions, users, **_):
    shape = "sockets: 2, cores_per_socket: 32, gres: ['gpu:h100:4']"
    nodes = [f"names: 'n{index}-[1-20]', memory: {256 + index}G, {shape}" for index in range(partitions)]
    queues = [f"name: part{index}, nodes: 'n{index}-[1-20]', default: {index == 0}" for index in range(partitions)]
    people = [f"name: user{index}, groups: [lab{index // 10}], accounts: [project{index}]" for index in range(users)]
    return "version: 1\nname: big\n" + items("nodes", nodes) + items("partitions", queues) + items("users", people)


def tests(cases, **_):
    sorts = ["command: sbatch -t {0}:00, verdict: accept", "command: sbatch -t 9-0 -J j{0}, refused_by: walltime"]
    lines = ["user: user1, " + sorts[index % 2].format(1 + index % 50) for index in range(cases)]
    return "version: 1\n" + items("cases", lines)


def write_site(folder, **sizes):
    sizes = USUAL | sizes
    (folder / "old").mkdir(parents=True)
    (folder / "old/policy.yaml").write_text(policy(72, **sizes))
    (folder / "policy.yaml").write_text(policy(48, **sizes))
    (folder / "cluster.yaml").write_text(cluster(**sizes))
    (folder / "tests.yaml").write_text(tests(**sizes))
    return folder


def milliseconds(command, site):
    """The least of three runs, or of fewer where they take a second in all."""
    # With none of the programs of Slurm, whose scontrol would wait a minute for that file.
    environment = {"SLURM_CONF": str(site / "no-slurm.conf"), "PATH": os.path.dirname(shutil.which("tollgate"))}
    times = []
    while len(times) < 3 and sum(times) < 1000:
        began = time.perf_counter()
        result = subprocess.run(["tollgate", *command.split()], cwd=site, env=environment, capture_output=True)
        times.append((time.perf_counter() - began) * 1000)
        assert result.returncode == (1 if command.startswith("diff") else 0), (command, result.stderr, result.stdout)
    return min(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        usual = write_site(Path(folder, "usual"))
        larger = {kind: write_site(Path(folder, kind), **{kind: 10 * size}) for kind, size in USUAL.items()}
        for name, command in COMMANDS.items():
            took = milliseconds(command, usual)
            slowest, kind = max((milliseconds(command, site), kind) for kind, site in larger.items())
            compare(f"{name}, usual / a second", took, 1000, "ms", at_most=1)
            compare(f"{name}, ten times one size / usual", slowest, took, "ms", at_most=15, note=f"worst: {kind}")
        fewer, more = (
            milliseconds(COMMANDS["check"], write_site(Path(folder, str(rules)), rules=rules))
            for rules in (20 * USUAL["rules"], 200 * USUAL["rules"])
        )
        compare("check, 40,000 rules / 4,000", more, fewer, "ms", at_most=15)


if __name__ == "__main__":
    main()
