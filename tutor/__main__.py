import atexit
import gc
import os
import sys

lazy from tutor.cli import app
lazy from tutor.grading.execution.processes import prestart_fork_server

YOUNG_OBJECT_THRESHOLD = 50_000  # the default makes the collector a tenth of the start


def main() -> None:
    if sys.argv[1:2] in (["check"], ["grade"]):
        prestart_fork_server()  # its imports then overlap with those of the command line
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # the search for them is slow
        gc.set_threshold(YOUNG_OBJECT_THRESHOLD)
    atexit.register(gc.freeze)  # the last collections take a tenth of a second, and free nothing
    app(prog_name="tutor")


# A process started by multiprocessing imports this file again.
if __name__ == "__main__":
    main()
