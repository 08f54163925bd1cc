"""The submit hook against job_submit/lua, inside one slurmctld. docs/performance.md has the method."""

import contextlib
import os
import random
import re
import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path

import yaml
from clocks import compare, install_clocks, p99, pairs
from harness.big_clusters import BigCluster
from harness.ledgers import JOBCOMP
from minislurm import Site, sbatch, submitted_job

ACCEPTED_ROUNDS = 70
REFUSED_ROUNDS = 60
SHAPES = 300
POLICIES = Path(__file__).parents[2] / "policies"
BUILT = Path(os.environ["TOLLGATE_BUILD"])
INSTALLED_ENGINE = next(
    name for name in (BUILT / "install_manifest.txt").read_text().split() if name.endswith("/tollgate-engine.so")
)


@dataclass(frozen=True)
class Build:
    name: str
    engine: Path
    # The most of Lua's median.
    accepted: float
    refused: float | None


# The last stays installed, for the other benchmarks.
BUILDS = [
    Build("plain build", BUILT / "tollgate-engine.so", 0.8, None),
    Build("as packaged", BUILT / "trained/tollgate-engine.so", 0.5, 1),
]


@dataclass(frozen=True)
class Traffic:
    site: str
    accepted: list[str]
    refused: list[str]
    # Only checked for agreement.
    others: list[str]
    # With each of these, any CPUs up to 14 a task and memory up to 3000M a CPU are accepted.
    open_ended: list[str]

    @contextlib.contextmanager
    def cluster_with(self, plugin):
        site = Site(self.site)
        conf = [f"JobSubmitPlugins={plugin}", "MaxJobCount=100000"] + ([] if plugin == "lua" else [JOBCOMP])
        lua = {"job_submit.lua": Path(__file__).with_name(f"{self.site}.lua").read_text()}
        with BigCluster(site.facts(), site.policy(), stock=True, extra_conf=conf, files=lua) as cluster:
            if plugin != "lua":
                cluster.publish_balances()
            yield

    def distinct_shapes(self):
        """No two ask for the same memory or time, so nothing that is remembered of one serves another."""
        return [
            f"{self.open_ended[index % len(self.open_ended)]} -c{1 + index % 14} --mem-per-cpu={2000 + index}M "
            f"-t {30 + index}"
            for index in range(SHAPES)
        ]


ZARATAN = Traffic(
    "zaratan",
    accepted=[
        "-n1 -t 1:00:00",
        "-N2 --ntasks-per-node=128 -t 2-0",
        "-n64 --mem-per-cpu=2G -t 12:00:00 -C ib",
        "-c16 --mem=1T -t 1-0",
        "--gpus=a100:1 -c8 -t 8:00:00",
        "--array=1-100 -c4 --mem=8G -t 30",
        "-p gpu --gres=gpu:h100:4 -n4 -c12 -t 3-0",
        "-p gpu --gres=gpu:a100_1g.5gb:1 -t 2:00:00",
        "-p standard -n256 -t 7-0 -C 'amd&rhel8'",
        "-p debug -n4 -t 15",
        "-p scavenger -n32 -t 10-0",
        "-p standard,scavenger -c32 -t 1-0",
    ],
    refused=["-t 8-0", "-p debug -t 16", "-p gpu -n4", "-C intle", "-p scavenger -t 16-0"],
    others=["-p debug,standard -t 60"],
    open_ended=["-n1", "-N2 --ntasks-per-node=4", "--gpus=a100:1", "-p scavenger -n8", "-p gpu --gres=gpu:h100:2 -n2"],
)
CAPELLA = Traffic(
    "capella",
    accepted=[
        "-n1 -t 1:00:00",
        "--gres=gpu:1",
        "--gres=gpu:1 -c14 --mem=180G -t 8:00:00",
        "--gres=gpu:h100:2 -N1 -n2 -c14 -t 12:00:00",
        "-N1 --ntasks-per-node=4 -c14 --gres=gpu:4 -t 24:00:00",
        "-N2 --ntasks-per-node=4 -c8 --gres=gpu:4 --mem-per-cpu=8G -t 24:00:00",
        "-n4 -c8 --gpus-per-task=1 -t 6:00:00",
        "-N1 -n56 -t 2:00:00",
        "--array=1-100 --gres=gpu:1 -c4 --mem=32G -t 30",
        "-p capella --gpus=h100:1 -c8 -t 4:00:00",
        "-p capella-interactive --gpus=1 -c2 -t 60",
        "-p capella-interactive --gres=gpu:h100_1g.12gb:1",
    ],
    refused=[
        "-c57",
        "-N1 --ntasks-per-node=4 -c16 --gres=gpu:4",
        "-t 2-0",
        "--gres=gpu:h100_1g.12gb:2",
        "--gpus=a100:2",
    ],
    others=[
        "--exclusive --gres=gpu:1",
        "--time=0",
        "-p capella,capella-interactive --gpus=h100:1",
        "-p capella,capella-interactive --gpus=1",
        "-D /data/horse/ws",
        "-D /data/horseshoe",
    ],
    open_ended=["-n1", "--gres=gpu:1", "-N2 --ntasks-per-node=4 --gres=gpu:4", "--gpus=h100:1", "-N1 -n2 --gres=gpu:2"],
)


def outcome(options):
    """What the job became and whether the user was told anything, or None if it is refused."""
    result = sbatch(f"--hold {options}", "alice")
    if not result.ok:
        return None
    record = submitted_job(result).record()
    tres = " ".join(re.findall(r"TresPer\S+", record.text)).replace("=", ":")  # Slurm takes either before a count
    return record["Partition"], record["TimeLimit"], tres, bool(result.stderr)


def check_agreement(traffic):
    requests = traffic.accepted + traffic.refused + traffic.others + traffic.distinct_shapes()[:5]
    outcomes = []
    for plugin in ("lua", "tollgate"):
        with traffic.cluster_with(plugin):
            outcomes.append({(options, outcome(options)) for options in requests})
    assert outcomes[0] == outcomes[1], f"the policies disagree: {outcomes[0] ^ outcomes[1]}"
    print(f"{traffic.site}: Lua and tollgate agree on all {len(requests)} requests")


def time_both(requests, accepted=True):
    """Microseconds of tollgate, and of Lua. The order is mixed so that each goes first on every kind of request."""
    for options in random.Random(1).sample(requests, len(requests)):
        result = sbatch(f"--hold {options}", "alice")
        assert result.ok == accepted, str(result)
    lua, tollgate = zip(*pairs("both")[-len(requests) :])
    return [nanoseconds / 1000 for nanoseconds in tollgate], [nanoseconds / 1000 for nanoseconds in lua]


def check_untrained(traffic):
    cases = yaml.safe_load((POLICIES / traffic.site / "tests.yaml").read_text())["cases"]
    timed = {f"sbatch {options}" for options in traffic.accepted + traffic.refused + traffic.distinct_shapes()}
    trained = timed & {case["command"] for case in cases if isinstance(case.get("command"), str)}
    assert not trained, f"the packaged engine is trained on {trained}"


def report(traffic, build):
    shutil.copy(build.engine, INSTALLED_ENGINE)
    with traffic.cluster_with("clock_both"):
        time_both(traffic.accepted)  # to warm up
        accepted = time_both(traffic.accepted * ACCEPTED_ROUNDS)
        distinct = time_both(traffic.distinct_shapes())
        refused = time_both(traffic.refused * REFUSED_ROUNDS, accepted=False)
    print(f"{traffic.site}, {build.name}")
    for what, figure, samples, target in [
        ("accepted, median", statistics.median, accepted, build.accepted),
        ("accepted, p99", p99, accepted, None),
        ("no shape twice, median", statistics.median, distinct, build.accepted),
        ("refused, median", statistics.median, refused, build.refused),
        ("refused, p99", p99, refused, None),
    ]:
        compare(f"{what}: tollgate / Lua", *map(figure, samples), "µs", at_most=target)


def main():
    install_clocks()
    for traffic in (ZARATAN, CAPELLA):
        check_untrained(traffic)
        check_agreement(traffic)
        for build in BUILDS:
            report(traffic, build)


if __name__ == "__main__":
    main()
