"""Parallel submissions while the policy is rewritten in every way. TOLLGATE_SOAK sets how many there are."""

import contextlib
import itertools
import os
import random
import re
import threading
import time
from pathlib import Path

import pytest

from harness.clusters import kept_cluster
from harness.policies import LOADED, rules_policy
from harness.tools import flood
from minislurm import Site, paths, run

SUBMISSIONS = int(os.environ.get("TOLLGATE_SOAK", 8000))
USERS = ["alice", "bob", "carol", "operator1"] * 2
ACCESS_DENIED = 2002
# What a client gets when the controller goes away under it.
CONNECTION_ERRORS = {*range(1001, 1005), 1013, *range(1800, 1804), *range(5000, 5006), 32, 104, 107, 111}


def edition(number):
    """Its first and last rules tell their edition, so a verdict from half a file or from two files shows."""
    filler = (f"id: r{index}, when: job.name.matches('^x{number}-{index}'), limit: {{time: 1h}}" for index in range(20))
    return rules_policy(
        f"id: first, warn: edition {number}",
        *filler,
        f"id: gate, match: {{name: stop}}, refuse: edition {number}",
        f"id: last, warn: edition {number}",
    )


def by_rename(text):
    draft = paths.POLICY.with_suffix(".new")
    draft.write_text(text)
    draft.rename(paths.POLICY)


def by_symlink(text):
    target, link = paths.CONFIG / f"edition-{time.monotonic_ns()}.yaml", paths.POLICY.with_suffix(".link")
    target.write_text(text)
    link.symlink_to(target)
    link.rename(paths.POLICY)


def slowly(text):
    with paths.POLICY.open("w") as file:
        for line in text.splitlines(keepends=True):
            file.write(line)
            file.flush()
            time.sleep(0.01)


def broken(text):
    by_rename(text.replace("id: last, warn", "id: last, wran"))


@contextlib.contextmanager
def meanwhile(step, pause):
    done, failures = threading.Event(), []

    def repeat():
        try:
            while not done.wait(pause):
                step()
        except Exception as failure:
            failures.append(failure)

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert not failures


@kept_cluster
def cluster(clusters):
    conf = ["MaxJobCount=200000"]
    return clusters.boot(Site("capella").facts(), edition(0), extra_conf=conf)


@pytest.fixture
def rewriting(cluster):
    rng, numbers = random.Random(6), itertools.count(1)
    ways = [by_rename, by_rename, by_symlink, slowly, broken, paths.POLICY.write_text]
    with meanwhile(lambda: rng.choice(ways)(edition(next(numbers))), 0.05):
        yield


def editions_behind(replies):
    """Checks that each verdict is right and of one whole edition."""
    editions = set()
    for reply in replies:
        told = dict(re.findall(r"\[(\w+)\] edition (\d+)", reply.text))
        stops = reply.name == "stop"
        assert reply.errno == (ACCESS_DENIED if stops else 0), reply
        assert told.keys() == ({"first", "gate", "last"} if stops else {"first", "last"}), reply
        assert len(set(told.values())) == 1, reply
        editions.add(told["first"])
    return editions


def resident_mebibytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def test_memory_stays_flat(cluster, rewriting):
    """These are refused, so Slurm keeps nothing of them and any growth is the plugin's."""
    sizes = []
    for _ in range(5):
        editions_behind(flood(SUBMISSIONS // 5 // len(USERS), ["stop"], USERS))
        sizes.append(resident_mebibytes(cluster.controller.pid()))
    print(f"slurmctld's MiB after each {SUBMISSIONS // 5} submissions:", *(f"{size:.1f}" for size in sizes))
    if (
        "sanitize" not in Path(os.environ["TOLLGATE_BUILD"], "CMakeCache.txt").read_text()
    ):  # they hold freed memory back
        assert sizes[-1] - sizes[1] < 16


def test_every_verdict_is_of_one_whole_policy_through_reconfigures_and_restarts(cluster, rewriting):
    controller = cluster.controller
    log, events, replies = controller.log.from_now(), itertools.cycle([controller.reconfigure, controller.restart]), []
    with meanwhile(lambda: next(events)(), 2):
        while len(replies) < SUBMISSIONS or log.text().count("Running as primary") < 2:
            batch = flood(125, ["go", "stop", "stop", "stop"], USERS)
            replies += [reply for reply in batch if reply.errno not in CONNECTION_ERRORS]
    editions = editions_behind(replies)
    starts, loads = (log.text().count(words) for words in ("Running as primary", LOADED))
    print(f"{len(replies)} verdicts from {len(editions)} editions; {loads} loads, {starts} reconfigures and restarts")
    assert len(editions) > 3
    assert run("scontrol", "ping").ok
    controller.kill()  # quicker than cancelling the held jobs
