"""Joining the trace of a paused run to the trace of its resume. Neither input is modified."""

from collections import deque
from copy import deepcopy

from tutor.engine.graph.handles import END
from tutor.trace.diff import apply_changes, diff
from tutor.trace.format import Edge, EditData, RunData, State, Step, Topology, TraceData, Visit
from tutor.trace.prompts import decode_prompts, encode_prompt
from tutor.trace.replay import get_final_state, replay_states, walk_visits


def join_traces(earlier: TraceData, later: TraceData) -> TraceData:
    data, offset = earlier.copy(), len(earlier["steps"])
    data["steps"] = [*earlier["steps"]]
    if offset:
        last_step = data["steps"][-1] = earlier["steps"][-1].copy()
        last_step["paused"] = earlier["ending"]["kind"] == "paused"
        last_step["arrows"] = _replace_edges(last_step["arrows"], later["entry"])
        if last_step.get("unfinished"):
            _remove_uncommitted_changes(data, later["input"])
        if "route" in later.get("unknown", ()) and not later["entry"]:
            reconcile_routes(last_step, _get_first_nodes(later), later["graph"])
    else:
        data["entry"] = _replace_edges(data["entry"], later["entry"])
    edits = [*earlier.get("edits", ()), *_find_edits(data, later)]
    edits += [{**e, "step": e["step"] + offset} for e in later.get("edits", ()) if e["step"]]
    if edits:
        data["edits"] = edits
    later_steps = _append_prompts(data, later)
    if offset and later_steps and data["steps"][-1].get("unfinished"):
        later_steps = [deepcopy(later_steps[0]), *later_steps[1:]]
        paused_state = _get_state_before_last_step(earlier, earlier["input"])
        _, resumed_state = next(replay_states(later, later["input"]))
        _add_subgraph_edits(data["steps"][-1], paused_state, later_steps[0], resumed_state)
    data["steps"] += later_steps
    data["ending"] = later["ending"]
    if later.get("truncated"):
        data["truncated"] = True
    data["limit"] = None  # each part had its own
    data["notices"] = earlier["notices"] + [
        {**notice, "step": notice["step"] + offset} for notice in later["notices"]
    ]
    return data


def _replace_edges(earlier: list[Edge], later: list[Edge]) -> list[Edge]:
    """A router that chose again, as after a fork, replaces its earlier choice."""
    sources = {source for source, _ in later}
    return [edge for edge in earlier if edge[0] not in sources] + later


def _remove_uncommitted_changes(data: TraceData, resumed_state: State) -> None:
    """LangGraph returns the writes of a half-done step, and applies them only when it finishes."""
    before = _get_state_before_last_step(data, data["input"])
    step, committed = data["steps"][-1], diff(before, resumed_state)
    step["changes"] = {key: change for key, change in step["changes"].items() if key in committed}


def _find_edits(earlier: TraceData, later: TraceData) -> list[EditData]:
    """Return the difference between the paused state and the resumed one, if there is any."""
    later_input, resumed_state = next(replay_states(later, later["input"]))
    changes = diff(get_final_state(earlier, earlier["input"]), resumed_state)
    edited_keys = diff(later_input, resumed_state) if later.get("unedited") else changes
    step = len(earlier["steps"])
    restored: EditData = {"step": step, "changes": {}, "restored": True}
    edit: EditData = {"step": step, "changes": {}}
    for key, change in changes.items():
        (edit if key in edited_keys else restored)["changes"][key] = change
    if later["entry"]:
        edit["arrows"] = later["entry"]
    return [item for item in (restored, edit) if item["changes"]]


def _add_subgraph_edits(paused: Step, paused_state: State, resumed: Step, state: State) -> None:
    """Show LangGraph's update_state on a paused subgraph. Each state precedes its step."""
    for visit in resumed["visits"]:
        earlier = [v["inner"] for v in paused["visits"] if "inner" in v and _is_same_task(v, visit)]
        if not (earlier and (inner := visit.get("inner"))):
            continue
        earlier_input = apply_changes(paused_state, earlier[0]["changes"])
        inner_input = apply_changes(state, inner["changes"])
        if "route" in inner.get("unknown", ()):  # it resumed from an update
            unedited = get_final_state(earlier[0], earlier_input)
            if changes := diff(unedited, inner_input):
                inner["changes"] = diff(state, unedited)
                inner["edits"] = [{"step": 0, "changes": changes}, *inner.get("edits", ())]
        elif earlier[0]["steps"] and inner["steps"]:
            before = _get_state_before_last_step(earlier[0], earlier_input)
            _add_subgraph_edits(earlier[0]["steps"][-1], before, inner["steps"][0], inner_input)


def _is_same_task(first: Visit, second: Visit) -> bool:
    return (first["node"], first.get("send")) == (second["node"], second.get("send"))


def _get_state_before_last_step(run: RunData, input_state: State) -> State:
    (_, state), _ = deque(replay_states(run, input_state), maxlen=2)
    return state


def _get_first_nodes(data: TraceData) -> set[str]:
    if data["steps"]:
        return {visit["node"] for visit in data["steps"][0]["visits"]}
    return {*data["ending"].get("next", ())}


def reconcile_routes(step: Step, next_nodes: set[str], topology: Topology) -> None:
    """An edit made routers choose again, unobserved. Remove edges that `next_nodes` contradict."""
    next_nodes = next_nodes or {END}
    targets = {target for _, target in step["arrows"]}
    if step.get("unfinished") or next_nodes <= targets <= {*next_nodes, END}:
        return
    edges = topology["edges"]
    plain_edges = [[edge["source"], edge["target"]] for edge in edges if edge["kind"] == "plain"]
    step["arrows"] = [e for e in step["arrows"] if e[1] in next_nodes or e in plain_edges]
    step["visits"] = [
        {**visit, "unknown": [*{*visit.get("unknown", ())} - {"route"}, "route"]}
        for visit in step["visits"]
    ]


def _append_prompts(data: TraceData, later: TraceData) -> list[Step]:
    """Add the prompts of `later` to `data`, and return its steps with their references updated."""
    earlier_prompts, later_prompts = data.get("prompts", []), later.get("prompts", [])
    if not later_prompts:
        return later["steps"]
    offset, prompts = len(earlier_prompts), [*earlier_prompts]
    for prompt in later_prompts:
        if "base" in prompt:
            prompts.append({**prompt, "base": prompt["base"] + offset})
        elif offset:  # it repeats the conversation so far
            [messages], base = decode_prompts([prompt]), decode_prompts(earlier_prompts)[-1]
            prompts.append(encode_prompt(messages, offset - 1, base))
        else:
            prompts.append(prompt)
    data["prompts"] = prompts
    renumbered = later.copy()
    renumbered["steps"] = deepcopy(later["steps"])
    for _, visit in walk_visits(renumbered):
        for call in visit.get("model_calls", ()):
            call["prompt"] += offset
    return renumbered["steps"]
