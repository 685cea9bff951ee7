"""Walking through a run's data: its states and its visits."""

from collections import defaultdict, deque
from collections.abc import Iterator

from tutor.trace.diff import apply_changes
from tutor.trace.format import Changes, RunData, State, Visit


def replay_states(run: RunData, state: State) -> Iterator[tuple[State, State]]:
    """Yield the state before and after its edits, for the input `state` and then for each step."""
    edits: dict[int, list[Changes]] = defaultdict(list)
    for edit in run.get("edits", ()):
        edits[edit["step"]].append(edit["changes"])
    for index, changes in enumerate([{}, *(step["changes"] for step in run["steps"])]):
        state = unedited = apply_changes(state, changes)
        for edit_changes in edits.get(index, ()):
            state = apply_changes(state, edit_changes)
        yield unedited, state


def get_final_state(run: RunData, input_state: State) -> State:
    [(_, state)] = deque(replay_states(run, input_state), maxlen=1)
    return state


def get_child_runs(visit: Visit) -> list[RunData]:
    runs: list[RunData] = [*visit.get("runs", ())]
    return [visit["inner"], *runs] if "inner" in visit else runs


def walk_visits(run: RunData) -> Iterator[tuple[int, Visit]]:
    """Yield the visits at every depth, each with the number of the enclosing step of `run`."""
    for step_number, step in enumerate(run["steps"], 1):
        for visit in step["visits"]:
            yield step_number, visit
            for child in get_child_runs(visit):
                for _, inner_visit in walk_visits(child):
                    yield step_number, inner_visit
