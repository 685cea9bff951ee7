import io
import json

from hypothesis import given
from hypothesis import strategies as st

from tutor.grading.execution.jobs import CellResult, Diagnostics
from tutor.grading.execution.journal import (
    JournalReader,
    ScheduledStep,
    parse_payload,
    write_record,
)

CASE_INPUTS = {"double": {"0": 2, "1": 3}}
SCHEDULE = [ScheduledStep(7, "cells"), ScheduledStep(8, "final")]


def read_records(*records, junk=b""):
    file = io.BytesIO()
    for record in [("start", 0), *records]:
        file.write(junk)
        write_record(file, *record)
    file.seek(0)
    reader = JournalReader(file, SCHEDULE, CASE_INPUTS)
    reader.read_new_records()
    return reader


def get_observations(reader):
    return {
        (exercise, slot): {case: parse_payload(text) for case, text in check.observations.items()}
        for exercise, slots in reader.checks.items()
        for slot, check in slots.items()
    }


def build_check(*observations):
    return [("check", "double"), *(("case", str(i), it) for i, it in enumerate(observations))]


def test_the_last_complete_check_of_a_slot_counts():
    expected = {("double", "cells"): {"0": 4, "1": 6}}
    assert get_observations(read_records(*build_check(0, 0), *build_check(4, 6))) == expected
    assert get_observations(read_records(*build_check(4, 6), *build_check(0))) == expected


def test_a_final_check_has_its_own_slot():
    reader = read_records(*build_check(4, 6), ("start", 1), *build_check(0, 0))
    assert get_observations(reader) == {
        ("double", "cells"): {"0": 4, "1": 6},
        ("double", "final"): {"0": 0, "1": 0},
    }


def test_unknown_exercises_and_cases_are_dropped():
    reader = read_records(("check", "other"), ("case", "0", 1), *build_check(4), ("case", "7", 1))
    assert get_observations(reader) == {("double", "cells"): {"0": 4}}


def test_a_step_cannot_start_twice_or_outside_the_schedule():
    assert read_records(("start", 1), ("start", 0), ("start", 2)).position == 1


def test_a_lone_surrogate_is_replaced():
    [observations] = get_observations(read_records(*build_check("\ud800🍕"))).values()
    assert observations == {"0": "?🍕"}


def test_a_partly_written_record_is_read_once_it_is_complete():
    file = io.BytesIO(b'["start", 0]\tnu')
    reader = JournalReader(file, SCHEDULE, CASE_INPUTS)
    assert not reader.read_new_records()
    file.seek(0)
    file.write(b'["start", 0]\tnull\n')
    file.seek(0)
    assert reader.read_new_records() and reader.position == 0


@given(st.lists(st.sampled_from([b"[", b"]", b"\t", b"\n", b",", b"{}", b'"double"', b"\xff"])))
def test_junk_between_records_changes_nothing(fragments):
    reader = read_records(*build_check(4, 6), junk=b"".join(fragments))
    assert get_observations(reader) == {("double", "cells"): {"0": 4, "1": 6}}


KEYS = st.sampled_from([*vars(CellResult(0, "ok")), *vars(Diagnostics()), "text/plain"])
VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["ok", "x"]),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@given(VALUES)
def test_any_payload_gives_a_well_typed_cell_result(payload):
    result = read_records(("end", 0, payload)).results[0]
    assert result.step_index == 7 and result.status in ("ok", "error")
    texts = [*result.unbound_names, *result.diagnostics.refusals, result.error_type]
    texts += [value for bundle in result.outputs for value in bundle.values()]
    assert all(isinstance(text, str) for text in texts) and json.dumps(result, default=vars)
