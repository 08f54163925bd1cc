"""docs/install.md, docs/start.md and docs/back-out.md, with the Debian packages."""

import shutil


def test_the_packages_are_installed_used_and_removed_as_the_manual_says(bare_slurm, admin, turn_on, packages):
    for package in packages.values():
        shutil.copy(package, admin.folder)
    admin.follow("docs/install.md", __file__)
    turn_on()

    too_early = admin.shell("apt-get remove tollgate-controller")
    assert not too_early.ok and "Take tollgate out of those lines first" in too_early.stdout
    assert admin.shell("systemctl restart slurmctld && tollgate doctor").ok
    bare_slurm(admin, __file__)
