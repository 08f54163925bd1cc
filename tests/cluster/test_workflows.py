"""The recipes for Nextflow and Snakemake. A job shaped as each tool shapes it starts at the limits in its file."""

import re

import yaml

from harness.policies import rules_policy
from harness.reader import Reader
from minislurm import run

FACTS = {
    "version": 1,
    "name": "flows",
    "settings": {"def_mem_per_cpu": "500M"},
    "nodes": [
        {"names": "c[1-2]", "sockets": 2, "cores_per_socket": 8, "memory": "64000M"},
        {"names": "g1", "sockets": 2, "cores_per_socket": 4, "memory": "32000M", "gres": ["gpu:h100:4"]},
    ],
    "partitions": [
        {"name": "cpu", "nodes": "c[1-2]", "default": True, "max_time": "2d"},
        {"name": "gpu", "nodes": "g1"},
        {"name": "urgent", "nodes": "c1", "allow_qos": ["high"]},
        {"name": "theirs", "nodes": "c2", "allow_accounts": ["chemistry"]},
    ],
    "qos": ["normal", "high"],
    "users": [{"name": "alice", "accounts": ["physics", "chemistry"], "default_qos": "normal"}],
}
POLICY = rules_policy("id: size, match: {partition: cpu}, limit: {time: 12h, cpus_per_node: 12, memory: 50000MiB}")


def test_each_tool_is_given_limits_at_which_its_jobs_start(clusters, alice):
    clusters.boot(FACTS, POLICY)
    run("sacctmgr", "--immediate", "modify", "qos", "normal", "set", "MaxTRESPerUser=gres/gpu=2")
    reader = Reader()
    reader.follow("docs/workflows.md", __file__)

    config = " ".join((reader.folder / "limits.config").read_text().split())
    assert config == "process.resourceLimits = [cpus: 12, memory: 50000.MB, time: 720.min]"
    assert alice.run_alone("-c {} --mem {}M -t {}".format(*re.findall(r"\d+", config)))[1]

    partitions = yaml.safe_load((reader.folder / "partitions.yaml").read_text())["partitions"]
    cpu = {"max_runtime": 720, "max_nodes": 2, "max_threads": 12, "max_mem_mb": 50000, "max_gpu": 0}
    gpu = {"max_nodes": 1, "max_threads": 8, "max_mem_mb": 32000, "max_gpu": 2}
    assert partitions == {"cpu": cpu | {"available_gpu_models": []}, "gpu": gpu | {"available_gpu_models": ["h100"]}}
    assert alice.run_alone("-p gpu --mem {max_mem_mb} --gpus=h100:{max_gpu} -c {max_threads}".format(**gpu))[1]
