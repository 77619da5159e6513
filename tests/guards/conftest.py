import pytest

from support.guards import PUSH, RULE


@pytest.fixture
def add(repo, init, cli):
    """Add a guard in a project that is on. Without arguments, it denies a forced push."""
    init()

    def run(*args, mode="deny", rule=RULE):
        return cli("guard", "add", rule, *(args or ("--command", PUSH)), "--mode", mode, "--json")

    return run
