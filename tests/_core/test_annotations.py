from functools import partial

import pytest

from tutor._core.annotations import get_annotations, get_signature


class Ticket:
    count: int


def refund(ticket: "Ticket" | None, amount: int, size: int[3] = 0, *, tags: list["Ticket"] = ()):  # noqa: UP037
    pass


class Till:
    def __call__(self, ticket: "Ticket" | None, amount: int, size=0, *, tags=()):  # noqa: UP037
        pass


def test_an_invalid_annotation_does_not_hide_the_other_fields():
    class Reply(Ticket):
        parent: Ticket | None
        note: "any text at all"  # noqa: F722

    assert get_annotations(Reply) == {"count": int, "parent": Ticket | None}


def test_an_invalid_annotation_does_not_hide_the_other_parameters():
    expected = {"ticket": Ticket | None, "amount": int, "tags": list[Ticket]}
    assert {name: get_annotations(refund)[name] for name in expected} == expected


@pytest.mark.parametrize("function", [refund, partial(refund), Till(), Till().__call__])
def test_a_signature_survives_an_annotation_that_raises(function):
    assert str(get_signature(function)) == "(ticket, amount, size=0, *, tags=())"


def test_an_annotation_that_cannot_be_repaired_is_ignored():
    def divide(ratio: 1 / 0):
        pass

    assert (get_annotations(divide), list(get_signature(divide).parameters)) == ({}, ["ratio"])
