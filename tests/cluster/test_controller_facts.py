"""What rules know of users and of the cluster, and that they know it at once."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.clusters import kept_cluster
from harness.policies import rules_policy
from harness.user import User, assert_refused, refusing_rules
from minislurm import Site, run


def test_the_first_submission_after_a_start_knows_its_user(capella_under):
    facts = "${user.name} ${user.groups[0]} ${job.account} ${job.qos} ${user.is_operator}"
    capella_under(rules_policy(f'id: who, refuse: "{facts}"')).controller.restart()
    assert_refused(User("bob").sbatch(""), "who", "bob chemistry chemistry normal false")
    assert_refused(User("operator1").sbatch(""), "who", "operator1 staff staff normal true")


def test_an_unknown_account_gets_an_ordinary_refusal(capella_under, alice):
    capella_under(rules_policy("""id: qos, when: "!('normal' in user.qos)", refuse: No such QOS."""))
    assert_refused(alice.sbatch("--account=nosuch"), "qos", "No such QOS.")
    assert alice.sbatch("--test-only").ok


def test_parallel_submissions_each_get_their_own_verdict(capella_under):
    capella_under(rules_policy("""id: own, when: "job.name != user.name", refuse: Not yours."""))
    names = ["alice", "bob", "carol", "operator1"]
    cases = [(user, name) for user in names for name in names] * 4
    with ThreadPoolExecutor(32) as pool:
        results = pool.map(lambda case: User(case[0]).sbatch(f"--hold --job-name={case[1]}"), cases)
    assert [refusing_rules(result) for result in results] == [[] if u == n else ["own"] for u, n in cases]


def test_a_resource_list_that_cannot_be_read_is_refused_with_the_cause(capella, alice):
    # sbatch would find this fault itself; scontrol passes it on.
    result = alice.update(alice.submit("--hold"), "TresPerNode=xgres/gpu:4")
    assert not result.ok and "cannot read --gres" in result.stdout + result.stderr, str(result)


@kept_cluster
def cluster(clusters):
    policy = rules_policy(
        "id: time, match: {name: time}, limit: {time: 1h}",
        """id: fits, match: {name: fits}, when: "!job.fits", refuse: No such node.""",
        "id: where, match: {name: where, partition: capella-interactive}, refuse: Not there.",
    )
    return clusters.boot(Site("capella").facts(), policy)


@pytest.mark.usefixtures("cluster")
class TestAChangeToTheCluster:
    """Slurm dates changes to the second, so each test makes several in quick succession."""

    def test_to_a_partition_applies_to_the_next_job(self, alice):
        for minutes in (30, 90, 30, 90):
            run("scontrol", "update", "PartitionName=capella", f"DefaultTime={minutes}")
            assert refusing_rules(alice.sbatch("--hold -J time")) == (["time"] if minutes > 60 else [])

    def test_to_a_node_applies_to_the_next_job(self, alice):
        for feature in ("red", "blue", "red", "blue"):
            run("scontrol", "update", "NodeName=c1", f"AvailableFeatures={feature}", f"ActiveFeatures={feature}")
            assert refusing_rules(alice.sbatch("--hold -J fits -C red")) == ([] if feature == "red" else ["fits"])

    def test_to_a_reservation_applies_to_the_next_job(self, alice):
        for name in ("one", "two"):
            where = ["Nodes=m1", "PartitionName=capella-interactive", "Flags=OVERLAP"]
            run(
                "scontrol",
                "create",
                "reservation",
                f"Reservation={name}",
                "Start=now",
                "Duration=5",
                "Users=alice",
                *where,
            )
            assert_refused(alice.sbatch(f"--hold -J where --reservation={name}"), "where")

    @pytest.mark.usefixtures("spoils_cluster")
    def test_that_sends_jobs_to_an_alternate_has_them_judged_there(self, alice):
        run("scontrol", "update", "PartitionName=capella", "Alternate=capella-interactive", "State=DRAIN")
        assert_refused(alice.sbatch("--hold -J where"), "where")
