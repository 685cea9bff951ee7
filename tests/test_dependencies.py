"""pyproject.toml names what the code imports, no more and no less."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def parse_package_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def iterate_imported_modules():
    for path in (ROOT / "tutor").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


@pytest.mark.skipif(sys.platform != "linux", reason="Some are installed on Linux only.")
def test_the_declared_packages_are_the_imported_ones():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {parse_package_name(line) for group in groups for line in group}
    distributions = packages_distributions()
    top_level_names = {name.partition(".")[0] for name in iterate_imported_modules()}
    imported = {
        module_name: set(map(parse_package_name, distributions[module_name]))
        for module_name in top_level_names - {"tutor", *sys.stdlib_module_names}
    }
    assert [
        module_name for module_name, packages in imported.items() if not packages & declared
    ] == []
    assert declared - set().union(*imported.values()) == set()
