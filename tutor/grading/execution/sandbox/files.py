"""Which files a kernel may open. Landlock enforces it, from Linux 5.13."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import landlockpy
from landlockpy import AccessFS, AccessNet, Ruleset, Scope

from tutor.grading.execution.processes import PACKAGE_DIRECTORY

READ_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE
READ_TREE = READ_FILE | AccessFS.READ_DIR
WRITE_TREE = ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK)

# Programs, libraries and the few settings that they read. The rest of /etc may hold secrets.
SYSTEM_PATHS = """
    /bin /sbin /lib /lib32 /lib64 /nix/store /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64
    /usr/libexec /usr/share /usr/local/bin /usr/local/lib /usr/local/lib64
    /etc/fonts /etc/group /etc/hosts /etc/ld.so.cache /etc/localtime /etc/mime.types
    /etc/apache2/mime.types /etc/httpd/conf/mime.types /etc/nsswitch.conf /etc/os-release
    /etc/passwd /etc/pki/ca-trust /etc/ssl/certs /etc/ssl/openssl.cnf
    /dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /proc/stat
    /sys/devices/system/cpu
"""


def get_landlock_version() -> int:
    """Return Landlock's ABI version, or 0 if it is missing or a container blocks it."""
    try:
        return landlockpy.abi_version()
    except OSError:
        return 0


def can_scope_signals() -> bool:
    return get_landlock_version() >= 6


def find_software_paths() -> set[Path]:
    """Return the system, Python and its packages: never a prefix, which may be a project."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    paths = [
        *map(Path, SYSTEM_PATHS.split()),
        *(prefix / part for prefix in prefixes for part in ("lib", "lib64", "pyvenv.cfg")),
        Path(sys.executable),  # not its directory: people keep keys in `activate`
        *(Path(entry) for entry in sys.path if _is_package_directory(Path(entry))),
        PACKAGE_DIRECTORY,
    ]
    return {path.resolve() for path in paths if _is_accessible(path)}


def _is_package_directory(directory: Path) -> bool:
    """Other directories on `sys.path` are somebody's projects."""
    return directory.name.endswith("-packages") or any(directory.glob("*.dist-info"))


def _is_accessible(path: Path) -> bool:
    try:
        return path.exists()
    except PermissionError:
        return False


def iterate_grants(
    paths: Iterable[Path], private_paths: list[Path]
) -> Iterator[tuple[Path, AccessFS]]:
    """Yield read access to `paths`, except to the `private_paths` inside them.

    Landlock can only add access, so a directory with a private part is granted entry by entry.
    """
    for path in paths:
        if path in private_paths or path.is_symlink():
            continue
        if any(private_path.is_relative_to(path) for private_path in private_paths):
            yield path, AccessFS.READ_DIR  # Python lists a directory to import from it
            yield from iterate_grants(path.iterdir(), private_paths)
        else:
            yield path, READ_TREE if path.is_dir() else READ_FILE


def restrict_files(grants: list[tuple[Path, AccessFS]], scratch_directory: Path) -> None:
    """Call this before any thread starts: it binds only the calling thread and its children."""
    if not get_landlock_version():
        return  # the probes detect whether files are protected without it
    scope = Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET
    with Ruleset(handled_net=AccessNet.NONE, scoped=scope) as rules:
        for path, access in grants:
            rules.allow_path(path, access)
        rules.allow_path("/proc/self", READ_TREE)
        rules.allow_path("/dev/null", AccessFS.READ_FILE | AccessFS.WRITE_FILE)
        rules.allow_path(scratch_directory, WRITE_TREE)
        rules.restrict()
