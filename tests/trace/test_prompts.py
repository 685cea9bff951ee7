import json

from hypothesis import given, settings
from hypothesis import strategies as st

from tutor.trace.prompts import PromptEncoder, decode_prompts, validate_prompts

MESSAGES = st.fixed_dictionaries({"role": st.sampled_from("ab"), "content": st.sampled_from("xyz")})


@settings(max_examples=50)
@given(st.lists(st.tuples(st.sampled_from("pq"), st.lists(MESSAGES, max_size=6)), max_size=6))
def test_any_prompts_decode_to_their_messages(calls):
    encoder = PromptEncoder([])
    for caller, messages in calls:
        encoder.add_prompt(caller, messages)
    validate_prompts(encoder.prompts)
    assert decode_prompts(encoder.prompts) == [messages for _, messages in calls]


def test_two_conversations_with_changing_system_prompts_take_linear_space():
    def measure_size(turn_count):
        encoder, histories = PromptEncoder([]), {"supervisor": [], "worker": []}
        for turn in range(turn_count):
            for caller, history in histories.items():
                history += [{"content": f"{caller} {turn}"}, {"content": "ok"}]
                encoder.add_prompt(caller, [{"content": f"It is {turn} o'clock"}, *history])
        return len(json.dumps(encoder.prompts))

    assert measure_size(200) < 4.4 * measure_size(50)
