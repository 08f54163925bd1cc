"""A real Slurm cluster inside one container, made from a cluster.yaml."""

from .cluster import Cluster, slurm_release
from .commands import CommandFailed, Result, run
from .facts import Facts, load_facts
from .jobs import Job, JobRecord, billing_weights, sbatch, submitted_job
from .postgres import postgres
from .sites import Site
from .waiting import TimedOut, wait_until

__all__ = [
    "Cluster",
    "CommandFailed",
    "Facts",
    "Job",
    "JobRecord",
    "Result",
    "Site",
    "TimedOut",
    "billing_weights",
    "load_facts",
    "postgres",
    "run",
    "sbatch",
    "slurm_release",
    "submitted_job",
    "wait_until",
]
