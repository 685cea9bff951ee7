"""Fails by name when an upgrade of ipykernel or IPython removes something that is patched."""

import pytest
from ipykernel.zmqshell import ZMQDisplayPublisher, ZMQShellDisplayHook
from IPython.core.inputtransformer2 import TransformerManager

from tutor.grading.execution.kernel import patches

# Each subclass, the class whose members it replaces, and the members that are its own.
SUBCLASSES = [
    (patches.UnformattedDisplayHook, ZMQShellDisplayHook, ()),
    (patches.CapturingPublisher, ZMQDisplayPublisher, ()),
    (patches.FastTransformerManager, TransformerManager, ()),
    (patches.FastCompiler, patches.XCachingCompiler, ("precompile",)),
    (
        patches.GradingShell,
        patches.ZMQInteractiveShell,
        ("output_handler", "execute_cell", "precompile_cell"),
    ),
]


@pytest.mark.parametrize(("subclass", "original", "own_names"), SUBCLASSES)
def test_each_overridden_member_still_exists(subclass, original, own_names):
    overridden = {name for name in vars(subclass) if not name.startswith("__")} - set(own_names)
    assert overridden
    missing = sorted(name for name in overridden if not hasattr(original, name))
    assert not missing, f"{original.__name__} no longer has {missing}. Update kernel/patches.py."


@pytest.mark.parametrize(
    "source",
    [
        "x = 1\n",
        "a = '''\n%time\n!ls\n'''\n",
        "%time x\ny = !ls\n",
        "len?\n",
        "x = (5\n% 2)\n",
        "f(",
        ",print a b\n",
        "a != b\n",
    ],
)
def test_the_fast_transformer_gives_what_ipython_gives(source):
    expected = TransformerManager().transform_cell(source)
    assert patches.FastTransformerManager().transform_cell(source) == expected
