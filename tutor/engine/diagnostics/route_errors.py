"""The errors of routers and Sends."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any

from tutor.engine.diagnostics.runtime_errors import is_signature_mismatch
from tutor.engine.diagnostics.suggestions import describe_error, format_type, suggest_name
from tutor.engine.errors import InvalidRouteError, RouterError
from tutor.engine.graph.handles import END, START, format_node_name, format_node_names
from tutor.engine.graph.nodes import Node
from tutor.engine.graph.send import Send


def create_router_error(node: Node, error: Exception, state: Any) -> RouterError:
    cause = describe_error(error, state)
    message = f"The router after {format_node_name(node.name)} failed with {cause}"
    if is_signature_mismatch(error):
        message += "\nA router takes one argument, the state."
    return RouterError(message, node.name, [("router_raised", node.name)])


def create_router_pause_error(node: Node) -> RouterError:
    message = f"The router after {format_node_name(node.name)} called pause(). Pause in a node."
    return RouterError(message, node.name, [("router_paused", node.name)])


def create_route_error(node: Node, choice: Any, nodes: dict[str, Node]) -> InvalidRouteError:
    action = f"returned {choice!r:.80}"
    if isinstance(choice, str):
        action, fix = f"chose {format_node_name(choice)}", _suggest_target(node, choice, nodes)
    elif choice is None:
        fix = "Every branch of a router must end in a `return`."
    elif callable(choice):
        action = f"returned the function `{getattr(choice, '__name__', choice)}`"
        fix = "Return the handle from graph.node(...), or the node's name in quotes."
    elif isinstance(choice, list | tuple) and any(isinstance(item, Send) for item in choice):
        fix = "Every item of the list must be a Send: Send(node, payload)."
    elif isinstance(choice, list | tuple):
        fix = (
            "A router picks one target. To run several nodes at once, write `a >> [b, c]`. To "
            "run one node for each item, return [Send(node, item) for item in items]."
        )
    elif isinstance(choice, Iterator):
        action, fix = "returned an iterator", "Return a list: [Send(node, item) for item in items]."
    elif is_dataclass(choice):
        action = f"returned {format_type(type(choice))}"
        fix = "A router only chooses the next node. Change the state in a node."
    else:
        fix = "A router returns a node's handle, its name or END."
    code = "router_returned_none" if choice is None else "invalid_route"
    return _create_error(code, node, f"{action}, {_format_targets(node)}. {fix}")


def create_send_error(node: Node, send: Send, nodes: dict[str, Node]) -> InvalidRouteError:
    target: object = send.node
    if (
        isinstance(send.payload, str)
        and send.payload in node.routes
        and not _is_node(target, nodes)
    ):
        problem = f"{target!r:.80}. The node comes first: Send({send.payload!r}, payload)."
    elif callable(target) and not isinstance(target, str):
        problem = (
            f"the function `{getattr(target, '__name__', target)}`. Pass the handle from "
            "graph.node(...), or the node's name in quotes."
        )
    elif not isinstance(target, str):
        problem = f"{target!r:.80}. The first argument is a node: Send(node, payload)."
    elif target == END:
        problem = "END, which runs nothing. To end the branch, return an empty list."
    elif target in nodes and nodes[target].loop:
        problem = f"the Loop {format_node_name(target)}, which takes no payload. Return its name."
    else:
        fix = _suggest_target(node, target, nodes)
        problem = f"{format_node_name(target)}, {_format_targets(node)}. {fix}"
    return _create_error("invalid_send", node, f"returned a Send to {problem}")


def _is_node(name: object, nodes: dict[str, Node]) -> bool:
    return isinstance(name, str) and (name in nodes or name == END)


def _suggest_target(node: Node, name: str, nodes: dict[str, Node]) -> str:
    if name == START:
        return "No edge can lead to START. Return the first node instead."
    if _is_node(name, nodes):
        return f"Add it: targets=[{format_node_names([*node.routes, name])}]."
    if name.upper() == "END":
        return "Return END itself, with no quotes."
    return suggest_name(name, nodes) or "No node has that name. Add the node, and list it there."


def _format_targets(node: Node) -> str:
    return f"which is not one of its targets ({format_node_names(list(node.routes))})"


def _create_error(code: str, node: Node, problem: str) -> InvalidRouteError:
    message = f"The router after {format_node_name(node.name)} {problem}"
    return InvalidRouteError(message, node.name, [(code, node.name)])
