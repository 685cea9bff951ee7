"""Real JupyterLab or Notebook 7 on loopback, driven through a Playwright page.

with serve(directory) as server:
    notebook = server.open(page, "03-loops.ipynb")
    notebook.run_all()
    notebook.cell("check-give-up").screenshot(path="check.png")
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import nbformat
import psutil

LAB = (sys.executable, "-m", "jupyterlab")
NOTEBOOK_7 = (sys.executable, "-m", "notebook")
TIMEOUT_SECONDS = 120

_APP = {"open_browser": False, "expose_app_in_browser": True}
_CONFIG = {
    "ServerApp": {
        "ip": "127.0.0.1",
        "port": 0,
        "allow_root": True,
        "open_browser": False,
        "jpserver_extensions": {"jupyter_lsp": False},
    },
    "LabApp": {
        **_APP,
        "news_url": None,
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "extension_manager": "readonly",
    },
    "JupyterNotebookApp": _APP,
}
_PANEL = "window.jupyterapp.shell.currentWidget"


def write_notebook(path, *sources):
    """A notebook with one code cell for each source."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)


@contextmanager
def serve(directory, command=LAB, env=None):
    """Run `command` in `directory`. The server has its own settings and trusts no notebook."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        home = Path(name)
        log = home / "server.log"
        with log.open("w") as output:
            process = psutil.Popen(
                [str(argument) for argument in command],
                cwd=directory,
                env=os.environ | _create_isolated_settings(home) | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            info = _wait_for_server(process, home / "runtime", log)
            yield Server(info["url"], info["token"], log, "notebook" in command)
        finally:
            _kill_process_tree(process)


@dataclass
class Server:
    url: str
    token: str
    log: Path
    notebook_7: bool

    def open(self, page, name):
        """Open a notebook, given by its path in the served directory, and wait for its kernel."""
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        route = "notebooks" if self.notebook_7 else "lab/tree"
        page.goto(f"{self.url}{route}/{quote(name)}?token={self.token}")
        page.wait_for_function(
            f"""name => window.jupyterapp && {_PANEL}?.context?.path === name
                && {_PANEL}.sessionContext.kernelDisplayStatus === 'idle'""",
            arg=name,
        )
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        return Notebook(page)


class Notebook:
    """The open notebook. A cell is named by its position or its id."""

    def __init__(self, page):
        self.page = page

    def command(self, name, **arguments):
        """Run one of JupyterLab's commands to its end."""
        self.page.evaluate(
            "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }",
            [name, arguments],
        )

    def run_all(self):
        self.command("notebook:run-all-cells")

    def run(self, cell, wait=True):
        self.cell(cell)
        if wait:
            self.command("notebook:run-cell")
        else:
            self.page.evaluate("void window.jupyterapp.commands.execute('notebook:run-cell')")

    def cell(self, cell):
        """Select a cell and return its locator. It scrolls, as off-screen cells are not drawn."""
        index = self.page.evaluate(
            f"""async cell => {{
                const notebook = {_PANEL}.content;
                const index = notebook.widgets.findIndex((w, i) => [i, w.model.id].includes(cell));
                if (index < 0) throw new Error(`There is no cell ${{cell}}`);
                notebook.deselectAll();
                notebook.activeCellIndex = index;
                await notebook.scrollToItem(index, 'start');
                return index;
            }}""",
            cell,
        )
        return self.page.locator(f'.jp-Notebook:visible [data-windowed-list-index="{index}"]')

    def edit(self, cell, source):
        self.cell(cell)
        self.page.evaluate(
            f"source => {_PANEL}.content.activeCell.model.sharedModel.setSource(source)", source
        )

    def cells(self):
        """The cells as they would be saved, outputs included."""
        return self.page.evaluate(f"{_PANEL}.content.model.toJSON().cells")

    def save(self):
        self.page.evaluate(f"{_PANEL}.context.save()")

    def set_theme(self, theme):
        """Switch to "light" or "dark"."""
        name = f"JupyterLab {theme.title()}"
        self.command("apputils:change-theme", theme=name)
        self.page.locator(f'body[data-jp-theme-name="{name}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")


def _create_isolated_settings(home):
    (home / "jupyter_server_config.json").write_text(json.dumps(_CONFIG))
    (home / "jupyter_config.json").write_text(json.dumps(_CONFIG))
    notification_settings = (
        home / "settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    )
    notification_settings.parent.mkdir(parents=True)
    notification_settings.write_text(json.dumps({"fetchNews": "false", "checkForUpdates": False}))
    return {
        "JUPYTER_CONFIG_DIR": str(home),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "IPYTHONDIR": str(home / "ipython"),
        "BROWSER": "true",  # a command that does nothing, for servers told to open a browser
    }


def _wait_for_server(process, runtime, log):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        for file in runtime.glob("jpserver-*.json"):
            with suppress(json.JSONDecodeError):  # partly written
                return json.loads(file.read_text())
        time.sleep(0.05)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")


def _kill_process_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()
