"""Hands out the container's one cluster, and resumes its nodes after a crash."""

import contextlib
import inspect

import pytest

from minislurm import Cluster, Site, paths, run

from .ledgers import JOBCOMP, Ledger
from .policies import install_policy


class Clusters:
    def __init__(self):
        self.current = None
        self._shared_site = None
        self._policy_edited = False
        self._kept = {}
        self._clean_up = contextlib.ExitStack()

    def boot(self, facts, policy=None, **options):
        """A new cluster, which the test may change as it likes. The options are Cluster's."""
        self.stop()
        cluster = Cluster(facts, policy, **options)
        cluster.boot()
        self.current = cluster
        return cluster

    def shared(self, name, policy=None):
        """The site's cluster with an empty queue, under `policy` or else its own.

        Later tests reuse it, so only its jobs and its policy file may be left changed.
        """
        site = Site(name)
        policy = policy or site.policy()
        if self._shared_site == name and self.current.controller.pid():
            self.current.cancel_all_jobs()
            if not paths.POLICY.is_file() or paths.POLICY.read_text() != policy or self._policy_edited:
                install_policy(self.current, policy)
        else:
            self.boot(site.facts(), policy, extra_conf=[JOBCOMP]).publish_balances(
                "--ledger", Ledger().path, user="slurm"
            )
            self._shared_site = name
        self._policy_edited = policy != site.policy()
        return self.current

    def kept(self, make):
        """What `make(self)` returns or yields. It is made anew once its cluster or that one's controller is gone."""
        if make not in self._kept or not self.current.controller.pid():
            self.stop()
            made = contextlib.contextmanager(make)(self) if inspect.isgeneratorfunction(make) else None
            self._kept[make] = self._clean_up.enter_context(made) if made else make(self)
        return self._kept[make]

    def stop(self):
        self._kept.clear()
        self._clean_up.close()
        cluster, self.current, self._shared_site = self.current, None, None
        if cluster:
            cluster.stop()


def kept_cluster(make):
    """Makes a fixture of a function that boots a cluster. Tests share it, in any order, until one spoils it."""
    return pytest.fixture(lambda clusters: clusters.kept(make), name=make.__name__)


def resume_nodes(*env):
    """Slurm drains a node on which it starts a job again, having forgotten the first start. Nothing else may."""
    for line in run(*env, "sinfo", "--noheader", "--list-reasons", "--format=%N %E").stdout.splitlines():
        nodes, reason = line.split(" ", 1)
        assert reason == "Duplicate jobid"
        # After a further crash, a node may have the reason and not be drained.
        run(*env, "scontrol", "update", f"NodeName={nodes}", "State=RESUME", check=False)


def mend_what_slurm_forgot(*env):
    """A controller that is killed loses the starts and ends of its last seconds. No job may need 8 s."""
    resume_nodes(*env)
    for line in run(*env, "squeue", "--noheader", "--format=%i %M %r").stdout.splitlines():
        job, used, reason = line.split(maxsplit=2)
        if reason == "BeginTime":
            run(*env, "scontrol", "update", f"JobId={job}", "StartTime=now", check=False)
        elif reason.startswith("launch failed"):
            run(*env, "scontrol", "release", job, check=False)
        elif used >= "0:08":
            run(*env, "scancel", job, check=False)
