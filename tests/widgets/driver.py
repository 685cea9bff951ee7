"""Sends a widget the actions that its browser half would."""


def send_action(widget, action_type, revision=None, **data):
    """Send an action for the current view, or for `revision`, and return the next view."""
    defaults = {"settings": {}, "state": {}, "answer": {}, "pauseBefore": []}
    revision = widget.view["revision"] if revision is None else revision
    widget.handle_action(defaults | data | {"type": action_type, "revision": revision})
    return widget.view


def get_form_values(form_view):
    return {control["name"]: control["value"] for control in form_view["controls"]}
