"""The other tests mean something only if the mini-Slurm is the cluster that its cluster.yaml describes."""

from pathlib import Path

import pytest

from harness.request_forms import FORMS, for_each_form
from minislurm import Site, load_facts, run


class TestALargeCluster:
    @pytest.fixture(scope="class", autouse=True)
    def cluster(self, clusters):
        clusters.boot(load_facts(Path(__file__).parent / "data/large-cluster.yaml"), stock=True)

    def test_has_every_node_but_runs_only_a_few(self, clusters):
        clusters.current.cancel_all_jobs()
        states = run("sinfo", "--noheader", "--format=%R %F").stdout.splitlines()
        assert states == ["cpu 0/3/357/360", "GPU 0/3/18/21"]

    def test_gives_typed_gpus_and_licences_with_the_partitions_defaults(self, alice):
        job = alice.submit("--partition=GPU --gres=gpu:a100_1g.5gb:2 --licenses=matlab")
        expected = {"cpu": "8", "mem": "4G", "gres/gpu:a100_1g.5gb": "2", "license/matlab": "1"}
        assert job.allocated_tres().items() >= expected.items()
        assert job.record()["TimeLimit"] == "01:30:00"

    def test_knows_its_users_groups_accounts_and_qos(self, alice):
        assert alice.run("id --groups --name").stdout == "physics hpc\n"
        for options, expected in [("", ("physics", "high")), ("-p GPU -A teaching", ("teaching", "short"))]:
            job = alice.submit(f"--hold {options}").record()
            assert (job["Account"], job["QOS"]) == expected
        assert "Invalid qos" in alice.sbatch("--qos=short").stderr

    def test_has_the_reservations_that_have_not_ended(self, alice):
        assert alice.submit("--reservation=course").started()["NodeList"] == "n003"
        reservations = run("scontrol", "show", "reservations").stdout
        assert "ReservationName=upgrade StartTime=2099-03-01T07:00:00" in reservations
        assert "ReservationName=over" not in reservations


class TestStockCapella:
    @pytest.fixture(scope="class", autouse=True)
    def cluster(self, clusters):
        clusters.boot(Site("capella").facts(), stock=True)

    @for_each_form([form for form in FORMS if form.id in ("F003", "F014", "F032", "F114")])
    def test_overfills_a_node_as_recorded_so_a_leak_would_be_seen(self, alice, form):
        _, job = alice.run_alone(form.options)
        assert max(job.cpus_by_node.values()) == form.stock_cpus_per_node > 56
