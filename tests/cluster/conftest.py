import pytest

pytest.register_assert_rewrite("harness")

from harness.clusters import Clusters  # noqa: E402
from harness.user import User  # noqa: E402
from minislurm import Site  # noqa: E402

_clusters = Clusters()


@pytest.fixture(scope="session")
def clusters():
    yield _clusters
    _clusters.stop()


@pytest.fixture
def capella(clusters):
    """Capella with its own policy, shared between tests that only submit and change jobs."""
    return clusters.shared("capella")


@pytest.fixture
def capella_under(clusters):
    """Puts the shared Capella under the given policy text, which the test may go on to edit."""
    return lambda policy: clusters.shared("capella", policy)


@pytest.fixture
def boot_capella(clusters):
    """Boots Capella's nodes under the given policy text, for this test alone."""
    return lambda policy, **options: clusters.boot(Site("capella").facts(), policy, **options)


@pytest.fixture
def spoils_cluster(clusters):
    """For a test that leaves its cluster unfit for others."""
    yield
    clusters.stop()


@pytest.fixture
def alice():
    return User("alice")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.failed and _clusters.current:
        report.sections.append(("end of slurmctld.log", _clusters.current.controller.log.tail(15)))
