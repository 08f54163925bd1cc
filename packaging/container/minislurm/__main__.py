"""`./dev run`: boots a cluster, runs one command on it as root, and stops it."""

import argparse
import signal
import subprocess
import sys
from pathlib import Path

from . import Cluster, CommandFailed, Site, TimedOut, load_facts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev run", allow_abbrev=False)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--site", default="capella", choices=Site.names(), help="a folder of policies/")
    where.add_argument("--cluster", type=Path, metavar="FILE", help="a cluster.yaml")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="default: the policy.yaml beside the cluster.yaml")
    parser.add_argument("--stock", action="store_true", help="leave tollgate out")
    parser.add_argument("--conf", action="append", default=[], metavar="LINE", help="add a line to slurm.conf")
    parser.add_argument("--nodes-per-group", type=int, default=3, metavar="N", help="how many get a slurmd")
    parser.add_argument("command", nargs="*", default=["bash"])
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    cluster_file = arguments.cluster or Site(arguments.site).cluster_file
    policy_file = arguments.policy or cluster_file.with_name("policy.yaml")
    policy = policy_file.read_text() if arguments.policy or policy_file.exists() else None
    with Cluster(
        load_facts(cluster_file),
        policy,
        stock=arguments.stock,
        extra_conf=arguments.conf,
        nodes_per_group=arguments.nodes_per_group,
    ) as cluster:
        if not arguments.stock:
            cluster.publish_balances()
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the command's to handle
        return subprocess.call(arguments.command)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (CommandFailed, OSError, RuntimeError, TimedOut, ValueError) as error:
        print(f"dev: {error}", file=sys.stderr)
        sys.exit(2)
