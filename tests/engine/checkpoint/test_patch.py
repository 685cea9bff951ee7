import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutor.engine.checkpoint.patch import apply_patch, create_patch

# Few distinct values, so that two random documents share parts.
scalars = st.sampled_from([None, 0, 0.0, -0.0, False, 1, True, "", "x" * 70, "x" * 80])
documents = st.recursive(
    scalars,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=10,
)


@settings(max_examples=300)
@given(documents, documents, documents)
def test_a_stored_patch_restores_the_document_exactly(shared, first, second):
    for old, new in [(first, second), ([shared, first, shared], [shared, second, first, shared])]:
        original = repr(old)
        patch = json.loads(json.dumps(create_patch(old, new)))
        assert repr(apply_patch(old, patch)) == repr(new)
        assert repr(old) == original


ITEMS = [{"text": f"message {index}"} for index in range(500)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ITEMS, [*ITEMS, 1]),
        (ITEMS, [1, *ITEMS]),
        (ITEMS, ITEMS[1:]),
        (ITEMS, [{"text": "edited"}, *ITEMS[1:], 1]),
        ({"a": ITEMS, "b": 1}, {"a": ITEMS, "c": 1}),
        ("x" * 5000, "x" * 5000 + "y"),
    ],
    ids=["append", "prepend", "trim", "edit and append", "replace a key", "extend a string"],
)
def test_a_small_change_has_a_small_patch(old, new):
    assert len(json.dumps(create_patch(old, new))) < 60
