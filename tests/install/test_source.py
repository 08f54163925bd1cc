"""docs/install.md, docs/start.md and docs/back-out.md, from a clone that is deleted before tollgate is turned on."""

from pathlib import Path

from minislurm import run


def test_a_clone_is_built_installed_used_and_removed_as_the_manual_says(bare_slurm, admin, turn_on, make_repository):
    run("apt-get", "install", "git", "ccache", "ninja-build", seconds=600)  # for the repository and the cache
    make_repository()
    admin.follow("docs/install.md", __file__)
    assert not (admin.folder / "tollgate").exists() and not Path("/src").exists()
    turn_on()
    bare_slurm(admin, __file__)
