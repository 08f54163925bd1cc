"""Further clusters under the first one's slurmdbd, each with its nodes, people and policy."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import paths
from .commands import Result, Word, run
from .controller import Controller
from .daemons import Daemon
from .waiting import wait_until


class Sibling:
    """The `number` counts from 1, and sets its ports and job ids apart."""

    def __init__(self, name: str, number: int) -> None:
        self.name = name
        self.folder = paths.BOOT / name
        self.conf = self.folder / "etc/slurm.conf"
        self._number = number
        self._port = 6820 + number
        self.controller = Controller(self.folder, self.conf, self._port)
        self._daemons: list[Daemon] = []

    def run(self, *words: Word, user: str = "root", check: bool = True) -> Result:
        return run("env", f"SLURM_CONF={self.conf}", *words, user=user, check=check)

    def boot(self, first: str, nodes: Sequence[str]) -> None:
        self._copy_configuration(first)
        dump = self.folder / "associations.cfg"
        run("sacctmgr", "dump", first, f"File={dump}")
        dump.write_text(dump.read_text().replace(f"Cluster - '{first}'", f"Cluster - '{self.name}'"))
        run("sacctmgr", "--immediate", "load", dump)
        self.controller.start()
        for node in nodes:
            log = self.folder / f"log/slurmd-{node}.out"
            self._daemons.append(Daemon("slurmd", "-D", "-f", self.conf, "-N", node, log=log))
        states = ["sinfo", "--noheader", f"--nodes={','.join(nodes)}", "--format=%T"]
        wait_until(lambda: set(self.run(*states).stdout.split()) == {"idle"}, f"the nodes of {self.name} to be idle")

    def stop(self) -> None:
        def cancel_remaining() -> bool:
            jobs = self.run("squeue", "--local", "--noheader", "--format=%F").stdout.split()
            if jobs:
                self.run("scancel", *jobs, check=False)
            return not jobs

        try:
            if self.controller.pid():
                wait_until(cancel_remaining, f"the queue of {self.name} to empty")
        finally:
            self.controller.kill()
            while self._daemons:
                self._daemons.pop().kill()

    def _copy_configuration(self, first: str) -> None:
        shutil.copytree(paths.CONFIG, self.conf.parent)
        for folder in (Path(), Path(paths.STATE.name), Path(paths.LOGS.name), Path(paths.SPOOL.name)):
            (self.folder / folder).mkdir(exist_ok=True)
            shutil.chown(self.folder / folder, "slurm")
        text = self.conf.read_text().replace(f"ClusterName={first}", f"ClusterName={self.name}")
        text = text.replace(str(paths.BOOT), str(self.folder))
        text = re.sub(r" Port=(\d+)", lambda port: f" Port={int(port[1]) + 2000 * self._number}", text)
        self.conf.write_text(f"{text}SlurmctldPort={self._port}\nFirstJobId={self._number}000001\n")
