"""What the chat and the playground share: a view that the kernel owns, and actions on it."""

from typing import Any

import anywidget
import traitlets
from IPython.display import display

from tutor.view.assets import read_bundle

Action = dict[str, Any]  # see frontend/channel.ts


class ActionWidget(anywidget.AnyWidget):
    """The kernel sends `view`, and the browser sends actions. No trait is synchronized both ways.

    Drafts therefore stay in the browser until they are submitted. Each action carries the
    `revision` of the view that the user saw, and one meant for another revision is not applied.
    """

    view: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, name: str) -> None:
        self._esm = read_bundle(f"widgets/frontend/{name}.bundle.js")
        self._css = read_bundle(f"widgets/frontend/{name}.bundle.css")
        super().__init__()
        self._name = name
        self._action_count = 0
        self.on_msg(lambda _widget, action, _buffers: self.handle_action(action))

    def handle_action(self, action: Action) -> None:
        if action["revision"] == self.view["revision"]:
            self.apply_action(action)
        else:
            self.reject_action(action)
        self._action_count += 1  # so that the browser gets a reply even if nothing else changed
        self.send_view()

    def send_view(self) -> None:
        self.view = self.create_view() | {"actionCount": self._action_count}

    def apply_action(self, action: Action) -> None:
        raise NotImplementedError

    def reject_action(self, action: Action) -> None:
        """Called for an action that was meant for an earlier view."""

    def create_view(self) -> dict[str, Any]:
        raise NotImplementedError

    def show(self) -> None:
        """Display the widget, and a line that takes its place when its kernel is gone."""
        text = f"This {self._name} needs a running kernel. Run this cell again to use it."
        style = f"<style>{read_bundle('widgets/frontend/disconnected.bundle.css')}</style>"
        html = f'<p class="tutor-disconnected">{text}</p>{style}'
        display(self)
        display({"text/html": html, "text/plain": text}, raw=True)

    def __repr__(self) -> str:
        return f"<{self._name}>"
