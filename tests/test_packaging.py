"""What we declare against what we use. `.ci/install-check` tries the built package."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from compile_wiki.llm.defaults import DEFAULTS
from support import REPOSITORY

PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]


def imported_modules():
    for path in (REPOSITORY / "compiler").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module
    yield from DEFAULTS.keys() - {"claude-cli"}  # An SDK is imported by its provider's name.


@pytest.mark.slow
def test_the_dependencies_are_exactly_what_the_code_imports():
    modules = {name.partition(".")[0] for name in imported_modules()}
    installed = packages_distributions()
    used = {installed[module][0] for module in modules - sys.stdlib_module_names - {"compile_wiki"}}
    assert set(map(canonicalize_name, used)) == {Requirement(line).name for line in PROJECT["dependencies"]}


def test_the_constraints_pin_every_dependency_within_its_range_and_name_no_registry():
    text = (REPOSITORY / "constraints.txt").read_text()
    assert "://" not in text
    pins = list(map(Requirement, text.splitlines()))
    for wanted in map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]):
        versions = [exact.version for pin in pins if pin.name == wanted.name for exact in pin.specifier]
        assert versions and all(version in wanted.specifier for version in versions), wanted
