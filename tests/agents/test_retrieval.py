import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutor import Passage, SearchIndex, StoreError, split_passages

HANDBOOK = """\
Read this first.
# Handbook
## Delivery area
We deliver within 5 km of the café.
```sh
# not a heading
```
## Refunds
A late delivery is refunded.
## Refunds
Cold pizzas are refunded too.
"""
INDEX = SearchIndex(split_passages(HANDBOOK))


@pytest.mark.parametrize("text", [HANDBOOK, "\ufeff" + HANDBOOK.replace("\n", "\r\n")])
def test_each_heading_with_text_is_a_passage_with_its_own_id(text):
    passages = split_passages(text)
    assert [p.id for p in passages] == ["untitled", "delivery-area", "refunds", "refunds.2"]
    assert passages[2] == Passage("refunds", "Refunds", "A late delivery is refunded.")


@pytest.mark.parametrize(
    ("query", "expected_ids"),
    [
        ("Do you refund a COLD pizza?", ["refunds.2", "refunds"]),
        ("cafe", ["delivery-area"]),
        ("Is it what you are?", []),
        ('title:cold" NOT (*', ["refunds.2", "delivery-area"]),
        ("", []),
    ],
)
def test_search_ranks_by_shared_words(query, expected_ids):
    assert [passage.id for passage in INDEX.search(query)] == expected_ids


@given(st.text())
def test_any_query_is_text_and_never_syntax(query):
    assert INDEX.passages[3] in INDEX.search(f"{query} cold", limit=4)


def test_invalid_arguments_are_named():
    with pytest.raises(StoreError, match="split_passages"):
        SearchIndex(HANDBOOK)
    with pytest.raises(StoreError, match="2 passages have the id 'a'"):
        SearchIndex([Passage("a", "", "x")] * 2)
    with pytest.raises(StoreError, match="at most 1000"):
        INDEX.search(" ".join(map(str, range(1001))))
