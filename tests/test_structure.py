"""Rules for the source tree that import-linter cannot express."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parent.parent


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("tutor", exclude_type_checking_imports=True, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_no_two_classes_have_the_same_name():
    paths_by_name = defaultdict(list)
    for path in (ROOT / "tutor").rglob("*.py"):
        if not path.is_relative_to(ROOT / "tutor/levels"):  # each lesson has its own Ticket
            for node in ast.parse(path.read_bytes()).body:
                if isinstance(node, ast.ClassDef):
                    paths_by_name[node.name].append(path.name)
    assert {name: paths for name, paths in paths_by_name.items() if len(paths) > 1} == {}
