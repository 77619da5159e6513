import pytest

from support.machines import Machine
from support.wiki import git


@pytest.fixture
def remote(repo):
    git(repo.parent, "init", "-q", "--bare", "remote.git")
    return repo.parent / "remote.git"


@pytest.fixture
def machine(cli, repo, remote):
    """Makes a machine that has been set up with the remote."""

    def make(name):
        made = Machine(cli, repo, name)
        made.sync(remote, "--yes")
        return made

    return make


@pytest.fixture
def laptop(machine):
    return machine("laptop")


@pytest.fixture
def desktop(machine):
    return machine("desktop")
