"""The end of a tour, in which a second cluster comes to share the first one's awards."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from minislurm import Cluster, paths, postgres, run, submitted_job, wait_until
from minislurm.daemons import Daemon

from .stage import heading, show

_USER = "alice"
_LEDGER = "postgresql://tollgate@127.0.0.1/demo"


def _move_ledger() -> None:
    postgres().sql("CREATE DATABASE demo OWNER tollgate")
    show(f"tollgate copy /var/lib/tollgate/ledger.db {_LEDGER}")
    draft = Path("/tmp/policy.yaml")
    draft.write_text(paths.POLICY.read_text())
    show(f"sed -i '/^billing:/a\\  ledger: {_LEDGER}' {draft}")
    show(f"tollgate apply {draft}")


@dataclass(frozen=True)
class Shared:
    """The funds that the tour has left pay for one job of `options`, and not for two."""

    sibling: str
    options: str

    @contextlib.contextmanager
    def played(self, cluster: Cluster) -> Iterator[None]:
        """The collectors run until it is left."""
        heading("The ledger moves to PostgreSQL, and a second cluster under the same slurmdbd joins it")
        _move_ledger()
        sibling = cluster.add_sibling(self.sibling)
        with contextlib.ExitStack() as collectors:
            for conf in (paths.CONFIG / "slurm.conf", sibling.conf):
                line = ["env", f"SLURM_CONF={conf}", "tollgate", "collect"]
                collectors.callback(Daemon(*line, log=paths.LOGS / "collect.log").kill)
            wait_until(lambda: run("tollgate", "clusters").stdout.count(" sharing ") == 2, "the clusters to share")
            self._spend_twice(f"--clusters={sibling.name}")
            yield

    def _spend_twice(self, there: str) -> None:
        heading("What a job holds on one cluster cannot be spent on the other")
        show(f"sbatch {there} {self.options} --wrap 'sleep 600'", _USER)
        wait_until(lambda: self.sibling in run("tollgate", "balance", "--json", user=_USER).stdout, "the job's hold")
        job = submitted_job(show(f"sbatch {self.options} --wrap 'sleep 600'", _USER))
        wait_until(lambda: "is short" in run("squeue", f"--jobs={job.id}", "--format=%r").stdout, "the job to wait")
        show("squeue --clusters=all --format='%i %T %r'", _USER)
        show("tollgate balance", _USER)
        show("tollgate clusters")
