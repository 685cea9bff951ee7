import json

from hypothesis import given
from hypothesis import strategies as st

from tutor.course.kinds.values import are_equal, decode_value, encode_value, format_value

scalars = st.none() | st.integers() | st.text(max_size=3) | st.fractions() | st.binary(max_size=2)
values = st.recursive(
    scalars,
    lambda items: (
        st.lists(items, max_size=3)
        | st.dictionaries(scalars | st.tuples(scalars), items, max_size=3)
        | st.sets(scalars, max_size=3)
    ),
    max_leaves=6,
)


@given(values, values)
def test_encoding_preserves_values_and_equality(first, second):
    encoded = json.loads(json.dumps(encode_value(first)))
    assert decode_value(encoded) == first
    assert are_equal(encoded, encode_value(decode_value(encoded)))
    assert are_equal(encoded, encode_value(second)) == (first == second)
    assert format_value(encoded)
