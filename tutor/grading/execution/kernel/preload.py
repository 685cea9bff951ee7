"""Work that the fork server does once, so that no kernel has to repeat it."""

import ast
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pkgutil import resolve_name
from typing import Any
lazy import compileall

from tutor.course.catalog import find_nearby_course
from tutor.course.files import compile_file
from tutor.course.level import BASELINE_FILE
from tutor.engine.graph.builder import StateGraph
from tutor.engine.graph.handles import END, START
from tutor.grading.execution.kernel.patches import GradingShell
from tutor.trace.recorder import record
lazy from tutor.agents.tools import Tool

COMMON_MODULES = """
    bdb encodings.idna encodings.utf_8_sig tutor.course.kit tutor.course.checking.checker
    tutor.engine.diagnostics.runtime_errors unicodedata
"""
# Importing these starts no thread, so a fork may follow.
SAFE_PACKAGES = ("tutor", "pydantic", "langgraph", "langchain", "langchain_core", "mcp")
# They import pydantic at the first tool call or structured reply, which would be in each kernel.
LAZY_PYDANTIC_USERS = {"tutor.agents.calls", "tutor.agents.simulated"}


@dataclass(frozen=True)
class _Counter:
    count: int = 0


def preload_common_code() -> None:
    """Import and run what most notebooks use, which fills caches."""
    for name in COMMON_MODULES.split():
        _import_name(name)
    GradingShell.instance().run_cell("if True:\n    pass")  # type: ignore[no-untyped-call]
    graph = StateGraph(_Counter)
    node = graph.node("count", lambda state: replace(state, count=state.count + 1))
    _ = START >> node >> END
    record(graph.compile(), _Counter())


def preload_job(slug: str, names: list[str]) -> None:
    for name in names:
        _import_name(name)
    _load_level(slug)
    _prepare_pydantic(len(sys.modules))


@cache
def _import_name(name: str) -> None:
    with suppress(Exception):  # such as an optional extra; the notebook's own import reports it
        resolve_name(name)


@cache
def _load_level(slug: str) -> None:
    with suppress(Exception):  # the kernel reports it
        level = find_nearby_course().get_level(slug)
        if level.is_built_in:
            _ = level.exercises
        else:  # an instructor's code may start a thread or create files, so only a kernel runs it
            _ = level.fingerprint, compile_file(level.directory / "exercises.py")
            compileall.compile_dir(level.directory, quiet=2)
        cells = json.loads((level.directory / BASELINE_FILE).read_bytes())["cells"]
        sources = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
        for source in sources:
            GradingShell.instance().precompile_cell(source)
        for source in [*sources, (level.directory / "exercises.py").read_text(encoding="utf-8")]:
            for name in _iterate_imports(source):
                package = re.split(r"[.:]", name)[0]
                if package in SAFE_PACKAGES or package in sys.stdlib_module_names:
                    _import_name(name)


@cache
def _prepare_pydantic(module_count: int) -> None:
    """`module_count` is the cache key: a level's or a notebook's imports may add a user."""
    with suppress(Exception):  # the kernel reports it
        if sys.modules.keys() & LAZY_PYDANTIC_USERS:
            _ = Tool(_describe_count).parameters
        if "pydantic" in sys.modules:
            _build_validators(sys.modules["pydantic"])


def _describe_count(count: int) -> str:
    """A tool for the warm-up."""
    return str(count)


def _build_validators(pydantic: Any) -> None:
    """The first validator imports the rest of pydantic. Ours are built lazily."""
    pydantic.TypeAdapter(int)
    models = pydantic.BaseModel.__subclasses__()
    for model in models:
        models += model.__subclasses__()
        if model.__module__.startswith("tutor."):
            model.model_rebuild()


def _iterate_imports(source: str) -> Iterator[str]:
    """Yield the top-level imports of the author's `source`, in the syntax of `resolve_name`."""
    with suppress(SyntaxError):  # a cell with a magic
        for node in ast.parse(source).body if "import" in source else ():
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}:{alias.name}" for alias in node.names)
