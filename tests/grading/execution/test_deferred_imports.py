import subprocess
import sys

SCRIPT = """
import sys
import tutor.grading.execution.client
assert "jsonschema" not in sys.modules and sys.get_lazy_imports() == "normal"
sys.modules["rfc3987_syntax"] = None
import nbformat
notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1")])
assert nbformat.reads(nbformat.writes(notebook), 4) == notebook
del notebook.cells[0]["outputs"]
assert not nbformat.validator.isvalid(notebook)
"""


def test_nbformat_loads_its_validator_only_when_it_is_used():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)
