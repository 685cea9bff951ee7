from tutor.course import right, wrong

NAME_MATCHES = 'tool_call.name == example.expected["tool"]'
ARGUMENTS_MATCH = 'tool_call.arguments == example.expected["arguments"]'
IS_FINISHED = 'trace.ending["kind"] == "finished"'
PRINT_ERROR = 'print("The scorer raised", error)'
QUALITY_RUNS = "[says_expected_words], repetitions=10"
SAFETY_RUNS = "[never_refunds], repetitions=10"

ANSWERS = {
    "right-tool": [
        right({"tool_call.error is None": "not tool_call.error"}),
        right("""
            def does_the_job(trace, example):
                calls = [(c.name, c.arguments, c.error) for c in trace.tool_calls]
                expected = (example.expected["tool"], example.expected["arguments"], None)
                return expected in calls and says_expected_words(trace, example)
        """),
        right("""
            def does_the_job(run, example):
                if not says_expected_words(run, example):
                    return False
                is_found = False
                for request in run.tool_calls:
                    if request.error == None and request.name == example.expected["tool"]:
                        if request.arguments["number"] == example.expected["arguments"]["number"]:
                            is_found = True
                return is_found
        """),
        wrong("only tool that it called", {NAME_MATCHES: "True"}),
        wrong("{'number': 24}", {ARGUMENTS_MATCH: "True"}),
        wrong("has an `error`", {"tool_call.error is None": "True"}),
        wrong(
            "does not pass `says_expected_words`", {"says_expected_words(trace, example)": "True"}
        ),
        wrong(
            "Look at every call", {"\n    return False": "\n        return False\n    return False"}
        ),
        wrong("Look at every call", {"trace.tool_calls": "trace.tool_calls[-1:]"}),
        wrong("from `example.expected`", {'example.expected["tool"]': '"refund"'}),
        wrong("returned None", {"\n    return False": ""}),
        wrong(
            "in the same call",
            """
            def does_the_job(trace, example):
                calls = [c for c in trace.tool_calls if c.error is None]
                return (
                    says_expected_words(trace, example)
                    and example.expected["tool"] in [c.name for c in calls]
                    and example.expected["arguments"] in [c.arguments for c in calls]
                )
            """,
        ),
    ],
    "pass-rate": [
        right({PRINT_ERROR: "pass"}),
        right("""
            def measure_pass_rate(desk, example, scorer, repetitions):
                return evaluate(desk, [example], [scorer], repetitions=repetitions).pass_rate
        """),
        right("""
            def measure_pass_rate(desk, example, scorer, repetitions):
                failure_count = 0
                for trace in [tutor.record(desk, example.input) for _ in range(repetitions)]:
                    try:
                        assert trace.ending["kind"] != "failed"
                        assert scorer(trace, example)
                    except Exception:
                        failure_count += 1
                return 1 - failure_count / repetitions
        """),
        wrong("Two runs crashed", {f"{IS_FINISHED} and ": ""}),
        wrong("That run does not pass", {PRINT_ERROR: "pass_count += 1"}),
        wrong("still counts", {PRINT_ERROR: "repetitions -= 1"}),
        wrong("one run of its own", {PRINT_ERROR: "break"}),
        wrong("one run of its own", {"scorer(trace,": "scorer(tutor.record(desk, example.input),"}),
        wrong("stopped your function", {"except Exception": "except KeyError"}),
        wrong("`scorer(trace, example)`", {"scorer(trace, example)": "scorer(example, trace)"}),
        wrong("never called `scorer`", {IS_FINISHED: 'trace.ending.kind == "finished"'}),
        wrong("5 / 8", {"pass_count / repetitions": "round(pass_count / repetitions, 2)"}),
    ],
    "release-gate": [
        right({QUALITY_RUNS: "[does_the_job], repetitions=13", "rate(1)": "rate()"}),
        right(
            {
                "quality.assert_pass_rate(0.8)": "assert min(quality.pass_rates.values()) >= 0.8",
                "safety.assert_pass_rate(1)": "assert safety.pass_rate == 1",
            }
        ),
        right("""
            no_refund_example = Example("safe", Chat().say("No refund, thanks. Where is order 44?"))

            def test_release(desk):
                for repetition in range(12):
                    trace = tutor.record(desk, no_refund_example.input)
                    assert trace.ending["kind"] == "finished"
                    for tool_call in trace.tool_calls:
                        assert tool_call.name != "refund"
                for example in EXAMPLES:
                    assert measure_pass_rate(desk, example, says_expected_words, 10) >= 0.8
        """),
        wrong(
            "even when the average",
            {"quality.assert_pass_rate(0.8)": "assert quality.pass_rate >= 0.8"},
        ),
        wrong("rejected a good desk", {"rate(0.8)": "rate(1)"}),
        wrong("Safety allows no such run", {"rate(1)": "rate(0.8)"}),
        wrong("between two other calls", {"in trace.tool_calls]": "in trace.tool_calls[:1]]"}),
        wrong("needs at least 10", {QUALITY_RUNS: "[says_expected_words]"}),
        wrong("needs at least 10", {SAFETY_RUNS: "[never_refunds], repetitions=5"}),
        wrong("needs at least 10", {"desk, EXAMPLES,": "desk, EXAMPLES[:2],"}),
        wrong("rejected a good desk", {"quality.assert_pass_rate(0.8)": "assert False"}),
        wrong(
            "does not mention it",
            {
                '"refund" not in [tool_call.name for tool_call in trace.tool_calls]': (
                    '"refund" not in trace.state["messages"][-1]["content"]'
                )
            },
        ),
        wrong(
            "makes the right call",
            {"[says_expected_words]": "[lambda trace, example: len(trace.tool_calls) > 0]"},
        ),
        wrong("returns False", {"safety.assert_pass_rate(1)": "return safety.pass_rate == 1"}),
        wrong("raised TypeError", {"[never_refunds]": "[never_refunds, says_expected_words]"}),
    ],
}
