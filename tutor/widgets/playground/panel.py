"""The kernel's half of the playground. The browser's half is frontend/playground.entry.ts."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

import traitlets

from tutor._core.errors import TutorError
from tutor._core.redaction import redact_secrets
from tutor.engine.diagnostics.suggestions import describe_error
from tutor.trace.topology import get_topology
from tutor.view.markup import sanitize_text, truncate_text
from tutor.view.player import map_html, player_html
from tutor.view.table import describe_outcome
from tutor.widgets.base import Action, ActionWidget
from tutor.widgets.form import Form, FormField
from tutor.widgets.playground.options import PlaygroundOptions, require_known_names
from tutor.widgets.playground.session import Breakpoints, PlaygroundSession

MAX_OUTPUT_LENGTH = 5000  # characters that the nodes print; of more, the end is shown


class PlaygroundWidget(ActionWidget):
    # A trait of its own, so that the player is sent and restarted only when it changes.
    screen: Any = traitlets.Dict().tag(sync=True)

    def __init__(self, options: PlaygroundOptions) -> None:
        super().__init__("playground")
        self._options = options
        self._settings_form = options.create_settings_form()
        self._input_form = options.create_state_form(options.state)
        self._edit_form: Form | None = None  # replaces the input at a pause or an earlier step
        self._answer_form: Form | None = None  # for LangGraph's interrupt()
        self.session: PlaygroundSession | None = None  # None until a run starts
        self._selected_step: int | None = None  # under "Go back to"
        self._node_names: list[str] = []
        self._revision = 0
        self._error = self._output = ""
        with self._capture_messages():
            self._show_diagram({})
        if self._node_names:
            require_known_names("pause_before", options.pause_before, self._node_names, "node")
        self.send_view()

    def apply_action(self, action: Action) -> None:
        with self._capture_messages():
            match action["type"]:
                case "configure":
                    # The revision stays: leaving a setting by a click on Run sends both actions.
                    self.session = None
                    self._show_diagram(action["settings"])
                case "start_over":
                    self._select(None)
                    self._show_diagram(action["settings"])
                case "go_back" if self.session:
                    self._select(self.session, action["step"])
                    trace = self.session.trace
                    self._show(player_html(trace, start_at=action["step"], autoplay=False))
                case "run" | "step" | "approve" | "refuse":
                    self._run(action)

    def _run(self, action: Action) -> None:
        breakpoints = Breakpoints(action["pauseBefore"], action["type"] == "step")
        session, is_new_run = self.session, self._edit_form is None
        if session is None or self._edit_form is None:
            values = self._input_form.parse_values(action["state"])
            session = self._create_session(action["settings"])
            session.start(self._options.state, values, breakpoints)
        else:
            edits = self._edit_form.parse_edits(action["state"])
            if self._selected_step is not None:
                session.fork(self._selected_step, edits, breakpoints)
            elif self._answer_form:
                answer = self._answer_form.parse_values(action["answer"])["answer"]
                session.resume(edits, breakpoints, answer)
            else:
                decision = {"approve": True, "refuse": False}.get(action["type"])
                session.resume(edits, breakpoints, decision)
        self._select(session)
        self._show(player_html(session.trace, autoplay=is_new_run and not breakpoints.single_step))

    def _create_session(self, settings: dict[str, Any]) -> PlaygroundSession:
        session = self._options.create_session(self._settings_form.parse_values(settings))
        self._node_names = session.get_node_names()
        return session

    def _show_diagram(self, settings: dict[str, Any]) -> None:
        self._show(map_html(get_topology(self._create_session(settings).graph)))

    def _show(self, html: str) -> None:
        self.screen = {"html": html, "revision": self._revision}

    def _select(self, session: PlaygroundSession | None, step: int | None = None) -> None:
        """Make the forms for a new run, a pause or an earlier step."""
        self.session, self._selected_step = session, step
        self._revision += 1
        self._edit_form = self._answer_form = None
        if session and (session.is_paused or step is not None):
            state = session.get_state(step)
            self._edit_form = self._options.create_state_form(state, session.state_type)
            if step is None and session.get_request() == "answer":
                self._answer_form = Form([FormField("answer", None)], {"answer": "Answer"}, {})

    def create_view(self) -> dict[str, Any]:
        session, step = self.session, self._selected_step
        verb, heading = "Run", "Input"
        if step is not None:
            verb, heading = "Fork", f"State after step {step}" if step else "State at the start"
        elif self._edit_form:
            verb, heading = "Resume", "State at the pause"
        fork_points = session.get_fork_points() if session else {}
        return {
            "revision": self._revision,
            "verb": verb,
            "heading": heading,
            "settings": self._settings_form.create_view(),
            "input": self._input_form.create_view(),
            "edit": self._edit_form and self._edit_form.create_view(),
            "answer": self._answer_form and self._answer_form.create_view(),
            "nodes": [[name, name in self._options.pause_before] for name in self._node_names],
            "needsApproval": bool(
                session and verb == "Resume" and session.get_request() == "approval"
            ),
            "forkPoints": [[n, _format_step(n, nodes)] for n, nodes in fork_points.items()],
            "selectedStep": step,
            "status": sanitize_text(self._error or self._describe_status()),
            "isError": bool(self._error),
            "output": self._output,
        }

    def _describe_status(self) -> str:
        if self.session is None:
            return "Change what you like, then press Run, or Step for one step at a time."
        if self._selected_step is not None:
            return "Change the state, then press Fork to run on from here."
        trace = self.session.trace
        if trace.ending["kind"] == "failed":  # the player has the whole message
            return (
                f"Stopped with {trace.ending['error']}. Run again, or go back to a step and fork."
            )
        if trace.ending["kind"] == "finished":
            return f"{describe_outcome(trace.data)} Run again, or go back to a step and fork."
        status = describe_outcome(trace.data)
        if (question := trace.ending.get("question")) is not None:
            status += f" It asks: “{truncate_text(str(question), 300)}”"
        if self._answer_form:
            return f"{status} Type the answer as a Python value, such as 'yes', then press Resume."
        if self.session.get_request() == "approval":
            return f"{status} Change the state or leave it, then press Approve or Refuse."
        return f"{status} Change the state or leave it, then press Resume."

    @contextmanager
    def _capture_messages(self) -> Iterator[None]:
        """What a widget's code prints or raises would vanish into Jupyter's log."""
        output, self._error = io.StringIO(), ""
        try:
            with redirect_stdout(output), redirect_stderr(output):
                yield
        except KeyboardInterrupt:
            self._select(None)
            self._error = "The run was interrupted."
        except (Exception, SystemExit) as error:
            message = str(error) if isinstance(error, TutorError) else describe_error(error)
            self._error = truncate_text(redact_secrets(message), 2000)
        text = redact_secrets(output.getvalue())
        ellipsis = "…" if len(text) > MAX_OUTPUT_LENGTH else ""
        self._output = sanitize_text(ellipsis + text[-MAX_OUTPUT_LENGTH:])


def _format_step(step: int, node_names: list[str]) -> str:
    return truncate_text(f"step {step}: {' + '.join(node_names)}" if step else "the start", 60)
