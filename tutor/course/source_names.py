"""The global names that a cell's source binds.

Patterns are used instead of `ast`, because a cell may hold IPython syntax or a syntax error.
"""

import re

_DEFINITION = re.compile(r"^(?:(?:async +)?def|class|type) +(\w+)", re.M)
_ASSIGNMENT = re.compile(r"^(\w++(?:, *\w++)*+) *+(?::[^=\n]++)?=(?!=)", re.M)
_IMPORT = re.compile(r"^(?:lazy +)?(?:from +[\w.]+ +)?import +(\([\w\s,]*|[\w., ]+)", re.M)


def find_defined_names(source: str) -> set[str]:
    """Return the names bound by the unindented lines of `source`."""
    names = set(_DEFINITION.findall(source))
    for targets in _ASSIGNMENT.findall(source):
        names.update(re.findall(r"\w+", targets))
    for clause in _IMPORT.findall(source):
        for words in map(str.split, clause.lstrip("(").split(",")):
            names.update(word.partition(".")[0] for word in words[-1:])  # `a.b`, or `a as b`
    return names


def defines_name(source: str, name: str) -> bool:
    return name in source and name in find_defined_names(source)
