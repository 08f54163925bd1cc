"""docs/install.md's RPMs, as far as Debian can build them: with its own compiler and libraries."""

import shutil

import pytest

from enterprise_linux import become_release
from harness.reader import Reader
from minislurm import paths, run

TARBALLS = paths.CHECKOUT / ".build/tarballs"


@pytest.mark.skipif(not TARBALLS.exists(), reason="put the five libraries of docs/install.md in .build/tarballs/")
def test_the_spec_builds_three_packages_tied_to_their_slurm(make_repository):
    admin = Reader(seconds=3000)  # with other libraries, nothing would come from the compiler cache
    version = run("slurmctld", "-V").stdout.split()[-1]
    rpms = become_release(8, version)
    bundled = "libcctz-dev", "libyaml-cpp-dev", "libfmt-dev", "nlohmann-json3-dev", "libcli11-dev"
    run("dpkg", "--remove", "--force-depends", *bundled)
    make_repository()
    run("git", "clone", "/srv/tollgate.git", admin.folder)
    tarball = admin.folder / f"slurm-{version}.tar.bz2"
    run("tar", "-C/opt/slurm-source", f"--transform=s,^,slurm-{version}/,S", "-cjf", tarball, "META", "slurm", "src")
    shutil.copytree(TARBALLS, admin.folder, dirs_exist_ok=True)
    admin.follow("docs/install.md", __file__)

    def query(name, *options):
        (rpm,) = rpms.glob(f"*/{name}-0.*.rpm")
        return run("rpm", "--query", *options, "--package", rpm).stdout.splitlines()

    assert "/usr/bin/tollgate" in query("tollgate", "--list")
    assert "/usr/lib64/slurm/jobcomp_tollgate.so" in query("tollgate-controller", "--list")
    assert f"slurm = {version}" in query("tollgate-controller", "--requires")
    assert f"slurm >= {version.rsplit('.', 1)[0]}" in query("tollgate-node", "--requires")
    assert "/usr/lib64/tollgate-node/tollgate-engine.so" in query("tollgate-node", "--list")
    for name in ("tollgate", "tollgate-controller", "tollgate-node"):
        assert not [need for need in query(name, "--requires") if need.startswith(("libcctz", "libfmt", "libyaml"))]
