"""Chooses what the fork server imports for a notebook, so that no kernel repeats it."""

import re
import sys

from tutor.grading.execution.jobs import Job

CHECKPOINT_MODULES = (
    "tutor.engine.checkpoint.codec",
    "tutor.engine.checkpoint.history",
    "tutor.engine.checkpoint.writer",
    "tutor.engine.runtime.editing",
    "tutor.trace.engine.history",
)
# Slow imports, which the fork server makes once a notebook contains the key.
SLOW_IMPORTS = {
    "langgraph": (
        "langgraph.graph",
        "langgraph.checkpoint.memory",
        "langgraph.prebuilt",
        "langgraph.store.base.batch",
        "langchain_core.tracers.context",
        "langchain_core.tracers.stdout",
        "tutor.trace.langgraph.recorder",
    ),
    "langchain": ("langchain.agents",),
    "matplotlib": ("matplotlib.pyplot",),
    "mcp": ("mcp",),
    "numpy": ("numpy.random",),
    "pandas": ("pandas",),
    "blocks": CHECKPOINT_MODULES,
    "pytest": ("pytest",),
    "MemoryCheckpointer": CHECKPOINT_MODULES,
    "SqliteCheckpointer": ("sqlite3", "filelock", *CHECKPOINT_MODULES),
}


def select_preloads(job: Job) -> list[str]:
    """The notebook only selects among our names: one of its own is never imported."""
    words = set(re.findall(r"\w+", "\n".join(step.source for step in job.steps)))
    public_names = sorted(words.intersection(sys.modules["tutor"].__all__) - {"grade"})
    modules = [name for word, names in SLOW_IMPORTS.items() if word in words for name in names]
    return [*(f"tutor:{name}" for name in public_names), *modules]
