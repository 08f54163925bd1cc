"""Boots and stops a whole cluster. A container holds one at a time, with its siblings."""

import os
import pwd
import shutil
from collections.abc import Mapping, Sequence
from types import TracebackType

import yaml

from . import accounts, config, paths, services
from .commands import Word, run
from .controller import Controller
from .daemons import Daemon, is_listening
from .facts import Facts
from .notation import expand_hosts
from .siblings import Sibling
from .waiting import TimedOut, wait_until

_SLURMDBD_PORT = 6819
_PLUGIN_CONF = ["JobSubmitPlugins=tollgate"]


class Cluster:
    """`with Cluster(facts, policy):` is a running cluster with no history.

    `policy` is the text of tollgate.yaml, or None for no file. `stock` leaves tollgate's plugins out. `extra_conf`
    ends slurm.conf, and `files` (name: text) are put beside it. Only the first `nodes_per_group` of each node group get
    a slurmd; the others stay DOWN.
    """

    def __init__(
        self,
        facts: Facts,
        policy: str | None = None,
        *,
        stock: bool = False,
        extra_conf: Sequence[str] = (),
        files: Mapping[str, str] | None = None,
        nodes_per_group: int = 3,
    ) -> None:
        self.facts = facts
        self.controller = Controller()
        self.running_nodes = [
            name for group in facts["nodes"] for name in expand_hosts(group["names"])[:nodes_per_group]
        ]
        self._files = {**({} if policy is None else {paths.POLICY.name: policy}), **(files or {})}
        self._stock = stock
        self._extra_conf = [*([] if stock else _PLUGIN_CONF), *extra_conf]
        if slurm_release() < "25.05":
            self._extra_conf.insert(0, "GetEnvTimeout=0")  # see _cache_login_environments
        self._daemons: list[Daemon] = []
        self.siblings: list[Sibling] = []

    def __enter__(self) -> "Cluster":
        self.boot()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self.stop()

    def boot(self) -> None:
        services.start()
        try:
            self._make_folders()
            self._write_configuration()
            accounts.create_unix_users(self.facts)
            self._cache_login_environments()
            self._start_accounting()
            self.controller.start()
            self._start_nodes()
            accounts.create_reservations(self.facts)
        except BaseException:
            self._kill_daemons()
            raise

    def stop(self) -> None:
        try:
            while self.siblings:
                self.siblings.pop().stop()
            if self.controller.pid():
                self.cancel_all_jobs()  # a job's processes would outlive their slurmd
        finally:
            self._kill_daemons()

    def add_sibling(self, name: str) -> Sibling:
        """A copy of this cluster as it is now, with no history. It stops with this one."""
        sibling = Sibling(name, len(self.siblings) + 1)
        self.siblings.append(sibling)
        sibling.boot(self.facts["name"], self.running_nodes)
        return sibling

    def publish_balances(self, *options: Word, user: str = "root") -> None:
        """Runs the collector once if the policy has budgets, since no job passes those until it has."""
        if "budgets:" in self._files.get(paths.POLICY.name, ""):
            run("tollgate", "collect", "--once", *options, user=user)
            wait_until(lambda: run("tollgate", "balance", check=False).ok, "the balances")

    def cancel_all_jobs(self) -> None:
        """Returns once the queue is empty and the nodes are idle."""
        self.empty_queue()
        self.wait_for_idle_nodes()

    def empty_queue(self) -> None:
        def cancel_remaining() -> bool:
            jobs = set(run("squeue", "--all", "--noheader", "--format=%F").stdout.split())
            if jobs:
                run("scancel", *jobs, check=False)  # some may have just ended
            return not jobs

        wait_until(cancel_remaining, "the queue to empty")

    def wait_for_idle_nodes(self) -> None:
        sinfo = ["sinfo", "--all", "--noheader", f"--nodes={','.join(self.running_nodes)}"]

        def all_idle() -> bool:
            for daemon in self._daemons:
                daemon.check_alive()
            states = run(*sinfo, "--format=%T").stdout.split()
            return bool(states) and set(states) <= {"idle", "reserved", "maint", "planned"}

        try:
            wait_until(all_idle, "the nodes to be idle")
        except TimedOut as error:
            error.add_note(run("scontrol", "show", "node", ",".join(self.running_nodes[:3])).stdout)
            raise

    def _make_folders(self) -> None:
        for folder in (paths.BOOT, paths.CONFIG):
            shutil.rmtree(folder, ignore_errors=True)
        paths.CONFIG.mkdir()
        for folder in (paths.BOOT, paths.STATE, paths.LOGS, paths.SPOOL, paths.DEVICES):
            folder.mkdir()
            shutil.chown(folder, "slurm")
        for index in range(config.most_gpus_per_node(self.facts)):
            (paths.DEVICES / f"gpu{index}").touch()

    def _write_configuration(self) -> None:
        (paths.CONFIG / "slurm.conf").write_text(config.slurm_conf(self.facts, self.running_nodes, self._extra_conf))
        (paths.CONFIG / "gres.conf").write_text(config.gres_conf(self.facts))
        if not self._stock:
            (paths.CONFIG / "plugstack.conf").write_text("optional spank_tollgate.so\n")
        if slurm_release() >= "24.11":
            (paths.CONFIG / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
        slurmdbd_conf = paths.CONFIG / "slurmdbd.conf"
        slurmdbd_conf.write_text(config.SLURMDBD_CONF)
        slurmdbd_conf.chmod(0o600)
        shutil.chown(slurmdbd_conf, "slurm")
        paths.FACTS.write_text(yaml.safe_dump({**self.facts, "slurm_version": slurm_release()}, sort_keys=False))
        for name, text in self._files.items():
            (paths.CONFIG / name).write_text(text)

    def _cache_login_environments(self) -> None:
        """For `sbatch --export=NONE`. slurmd would log in under new namespaces, which a container cannot make."""
        folder = paths.STATE / "env_cache"
        folder.mkdir()
        for user in pwd.getpwall():
            (folder / user.pw_name).write_text(f"HOME={user.pw_dir}\nPATH={os.environ['PATH']}\n")

    def _start_accounting(self) -> None:
        services.empty_database(config.DATABASE)
        slurmdbd = Daemon("slurmdbd", "-D", log=paths.LOGS / "slurmdbd.out", user="slurm")
        self._daemons.append(slurmdbd)
        slurmdbd.wait_ready(lambda: is_listening(_SLURMDBD_PORT))
        accounts.create_associations(self.facts)

    def _start_nodes(self) -> None:
        for name in self.running_nodes:
            self._daemons.append(Daemon("slurmd", "-D", "-N", name, log=paths.LOGS / f"slurmd-{name}.out"))
        self.wait_for_idle_nodes()

    def _kill_daemons(self) -> None:
        self.controller.kill()
        while self._daemons:
            self._daemons.pop().kill()


def slurm_release() -> str:
    """Such as "24.11"."""
    return run("slurmctld", "-V").stdout.split()[-1].rsplit(".", 1)[0]
