"""Boots a site, plays its tour, and offers a shell on the cluster."""

import argparse
import contextlib
import subprocess
import sys

from minislurm import Cluster, CommandFailed, Site, TimedOut, paths

from .stage import heading, show
from .tours import CENTRES, TOURS


def offer_shell(cluster: Cluster) -> None:
    users = ", ".join(user["name"] for user in cluster.facts.get("users", []))
    heading("Your turn")
    print(f"Edit {paths.POLICY} with nano; saving it is enough. `su - NAME` becomes a user: {users}.")
    print(f"The controller logs to {cluster.controller.log.path}. `exit` removes the cluster.", flush=True)
    subprocess.call(["bash"], cwd="/root")


def play(site: Site) -> None:
    heading(f"A real Slurm, set up as {site.name} and ruled by policies/{site.name}/policy.yaml")
    plugins = ["JobCompType=jobcomp/tollgate", "BurstBufferType=burst_buffer/tollgate"]
    with Cluster(site.facts(), site.policy(), extra_conf=plugins) as cluster:
        cluster.publish_balances()
        show("sinfo -o '%22P %.5D %.5c %G'")
        for step in TOURS.get(site.name, []):
            heading(step.title)
            step.play()
        with CENTRES[site.name].played(cluster) if site.name in CENTRES else contextlib.nullcontext():
            if sys.stdin.isatty() and sys.stdout.isatty():
                offer_shell(cluster)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo")
    parser.add_argument("site", nargs="?", default="capella", choices=Site.names())
    play(Site(parser.parse_args().site))


if __name__ == "__main__":
    try:
        main()
    except (CommandFailed, RuntimeError, TimedOut) as error:
        sys.exit(f"demo: {error}")
