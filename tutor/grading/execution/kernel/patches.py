"""Every change to ipykernel and IPython. A test checks that each patched name exists."""

import ast
import dis
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.error import UsageError
from IPython.core.formatters import DisplayFormatter
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.profiledir import ProfileDir
from traitlets.config import Config

from tutor.course.checking.interaction import InputBlockedError
from tutor.grading.execution.deferred_imports import defer_imports
from tutor.grading.execution.kernel.installers import INSTALLER_MAGICS

with defer_imports("ipykernel", "jupyter_client"):
    from ipykernel.compiler import XCachingCompiler, get_tmp_directory
    from ipykernel.zmqshell import ZMQInteractiveShell

# A statement that raises one of these may well work on the student's own machine.
ENVIRONMENT_ERRORS = (ModuleNotFoundError, OSError, UsageError, InputBlockedError)

_ESCAPE_CHARACTERS = re.compile(r"[%?]|!(?!=)|^\s*[,;/]", re.MULTILINE)


class UnformattedDisplayHook(DisplayHook):
    """Sets `_` and `Out`, and displays a cell's value only while outputs are captured."""

    def compute_format_data(self, result: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        if (shell := GradingShell.instance()).output_handler:
            shell.display_pub.publish(shell.display_formatter.format(result)[0])
        return {}, {}

    def write_output_prompt(self) -> None:
        """Print no "Out[1]:"."""


class CapturingPublisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        if output_handler := GradingShell.instance().output_handler:
            output_handler(data)


class FastTransformerManager(TransformerManager):
    def __init__(self) -> None:
        super().__init__()
        self._results: dict[tuple[object, ...], str] = {}

    def transform_cell(self, cell: str) -> str:
        """Cached, so that a kernel inherits the results for the lesson's own cells."""
        key = cell, *self.cleanup_transforms, *self.line_transforms
        if key not in self._results:
            self._results[key] = super().transform_cell(cell)
        return self._results[key]

    def do_token_transforms(self, lines: list[str]) -> list[str]:
        """Skip the search for magics in valid Python: it takes longer than most cells."""
        # Every magic, shell command and help request has one of these characters.
        if not _ESCAPE_CHARACTERS.search("".join(lines)):
            return lines
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            ast.parse("".join(lines))
            return lines
        transformed: list[str] = super().do_token_transforms(lines)
        return transformed


class FastCompiler(XCachingCompiler):
    """Serves the lesson's own cells from what the fork server has compiled."""

    def __init__(self) -> None:
        super().__init__()
        self._directory = get_tmp_directory()  # it names the process, which a fork changes
        # A `from __future__` import changes the flags, so they are part of each key.
        self._trees: dict[tuple[str, str, int], ast.AST] = {}
        self._statements: dict[tuple[ast.stmt, str, int], CodeType] = {}

    def precompile(self, source: str, filename: str) -> None:
        """Compile each statement as IPython will: the last one displays its value."""
        tree: Any = super().ast_parse(source, filename)
        flags = self.flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        for node in tree.body:
            is_displayed = node is tree.body[-1] and isinstance(node, ast.Expr)
            module = ast.Interactive([node]) if is_displayed else ast.Module([node], [])
            mode = "single" if is_displayed else "exec"
            self._statements[node, mode, flags] = compile(module, filename, mode, flags, True)
        self._trees[source, filename, self.flags] = tree

    def ast_parse(self, source: str, filename: str = "<unknown>", symbol: str = "exec") -> ast.AST:
        tree = self._trees.pop((source, filename, self.flags), None)
        return tree or super().ast_parse(source, filename, symbol)

    def __call__(self, source: Any, filename: Any, symbol: str, *args: Any, **options: Any) -> Any:
        match source:
            case ast.Module(body=[node]) | ast.Interactive(body=[node]):
                if code := self._statements.pop((node, symbol, self.flags), None):
                    return code
        return super().__call__(source, filename, symbol, *args, **options)

    def get_code_name(self, raw_code: str, code: str, number: int) -> str:
        """Name the cell's file as ipykernel does, without its pure-Python hash function."""
        return f"{self._directory}{os.sep}{hash(raw_code) % 2**64}.py"


class GradingShell(ZMQInteractiveShell):
    displayhook_class = UnformattedDisplayHook  # type: ignore[assignment]
    display_pub_class = CapturingPublisher  # type: ignore[assignment]

    compile: FastCompiler
    display_formatter: DisplayFormatter

    output_handler: Callable[[dict[str, Any]], None] | None = None
    # The errors after which the running cell continued, with the names that were left unbound.
    skipped_errors: list[tuple[BaseException, list[str]]]

    async def run_code(self, code_obj: Any, result: Any = None, *, async_: bool = False) -> bool:
        """Run one statement of a cell. An unused import must not cost the statements below it."""
        has_failed = await super().run_code(code_obj, result, async_=async_)
        # After a failed import, the statements that use it fail too.
        skippable = (*ENVIRONMENT_ERRORS, NameError) if self.skipped_errors else ENVIRONMENT_ERRORS
        if has_failed and result and isinstance(result.error_in_exec, skippable):
            self.skipped_errors.append((result.error_in_exec, _list_stored_names(code_obj)))
            result.error_in_exec = None
            return False
        return bool(has_failed)

    def precompile_cell(self, source: str) -> None:
        """Prepare a cell that most notebooks will have unchanged."""
        if "__future__" not in source:  # only the ordinary path sets the compiler's flags
            with suppress(SyntaxError), warnings.catch_warnings(action="ignore"):
                transformed = self.input_transformer_manager.transform_cell(source)
                self.compile.precompile(transformed, self.compile.get_code_name(source, "", 0))

    async def execute_cell(self, source: str) -> BaseException | None:
        """Run `source` on the running event loop as ipykernel does, and return its error."""
        transformed, transform_error = source, None
        try:
            transformed = self.transform_cell(source)
        except Exception:
            transform_error = sys.exc_info()
        result = None
        try:
            result = await self.run_cell_async(
                source, True, transformed_cell=transformed, preprocessing_exc_tuple=transform_error
            )
        finally:
            self.events.trigger("post_execute")
            self.events.trigger("post_run_cell", result)
        return result.error_before_exec or result.error_in_exec

    def enable_gui(self, gui: Any = None) -> None:
        """%matplotlib calls this, and no window is ever shown."""

    def system_piped(self, cmd: str) -> None:
        """Run `!command` without the pseudo-terminal that IPython would open for it."""
        self.user_ns["_exit_code"] = subprocess.call(self.var_expand(cmd, depth=1), shell=True)

    system = system_piped

    def _showtraceback(self, *_: Any) -> None:
        """The cell's result names the error."""

    def _format_exception_for_storage(self, *_: Any) -> dict[str, Any]:
        """No history is kept, and the student's own __str__ may fail."""
        return {}

    def init_magics(self) -> None:
        super().init_magics()
        for name in INSTALLER_MAGICS:
            self.register_magic_function(lambda line: None, magic_name=name)


def create_shell(directory: Path) -> GradingShell:
    """Apply the patches and create the shell. This starts no thread, so a fork may follow."""
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.xmode = "Minimal"  # colouring a traceback costs more than a cell
    config.DisplayFormatter.active_types = ["text/plain"]
    shell = GradingShell.instance(
        config=config,
        ipython_dir=str(directory),
        profile_dir=ProfileDir.create_profile_dir(str(directory / "profile")),
        compiler_class=FastCompiler,
    )
    shell.input_transformer_manager = FastTransformerManager()
    shell.db = {}  # %cd keeps its history here, and a kernel cannot write the profile
    shell.skipped_errors = []
    return shell


def _list_stored_names(code: CodeType) -> list[str]:
    """Return the names that a statement binds, or "*" for a wildcard import."""
    if ("*",) in code.co_consts:
        return ["*"]
    return [it.argval for it in dis.get_instructions(code) if it.opname == "STORE_NAME"]
