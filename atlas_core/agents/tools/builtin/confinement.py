"""Limits a program to some folders and the Python installation, with what the system offers."""

import json
import shutil
import site
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from atlas_core.agents.tools.builtin.process import run_python

#: Given the paths that a program may read and those that it may change, the words to put before
#: its command.
Confiner = Callable[[Sequence[str], Sequence[str]], list[str]]

_SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/usr/share/zoneinfo", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types"),
)
# Not the whole prefix, which may be /usr or ~/.local and hold other programs' data.
_IN_PREFIX = ("bin", "lib", "lib64", "pyvenv.cfg")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_CHECK_SECONDS = 30
_CHECK = "import sys\ntry: open(sys.argv[1]).read()\nexcept OSError: print('confined')"


def python_paths() -> list[str]:
    """The interpreter, its packages, and the system's programs and libraries that it needs."""
    paths = [str(prefix / name) for prefix in _prefixes() for name in _IN_PREFIX]
    paths += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [path for path in dict.fromkeys([*_SYSTEM, *paths]) if Path(path).exists()]


def _prefixes() -> Iterator[Path]:
    """The installation folder of each symbolic link that leads to the interpreter."""
    step = Path(sys.executable)
    yield step.parent.parent
    while step.is_symlink():
        step = step.parent / step.readlink()
        yield step.parent.parent
    yield Path(sys.base_prefix)


def bubblewrap(readable: Sequence[str], writable: Sequence[str]) -> list[str]:
    """Linux: new namespaces, with a loopback network, /proc and /tmp of their own."""
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent"]
    words += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    # Root could otherwise change the kernel's settings there, even with no capability.
    words += ["--remount-ro", "/proc"]
    for option, paths in (("--ro-bind", readable), ("--bind", writable)):
        words += [word for path in paths for word in (option, path, path)]
    return [*words, "--"]


def landlock(readable: Sequence[str], writable: Sequence[str]) -> list[str]:
    """Linux 6.2 or later: it needs no program installed, and works inside a container."""
    program = str(Path(__file__).with_name("landlock.py"))
    paths = (json.dumps(readable), json.dumps([*writable, *_DEVICES]))
    return [sys.executable, "-I", "-S", program, *paths]


def seatbelt(readable: Sequence[str], writable: Sequence[str]) -> list[str]:
    """macOS: the system's sandbox, with a profile that denies all that it does not name."""

    def beneath(*paths: str) -> str:
        real = (json.dumps(str(Path(path).resolve()), ensure_ascii=False) for path in paths)
        return " ".join(f"(subpath {path})" for path in real)

    # A framework build keeps the interpreter beside its bin and lib folders.
    system = (sys.base_prefix, "/System/Library", "/private/var/db/timezone")
    profile = (
        "(version 1) (deny default) (allow process-fork process-exec file-read-metadata)"
        "(allow signal (target same-sandbox)) (allow process-info* (target same-sandbox))"
        '(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os")'
        ' (sysctl-name "kern.hostname" "kern.version" "kern.argmax" "kern.usrstack64"))'
        f'(allow file-read* file-map-executable (literal "/") {beneath(*readable, *system)})'
        f"(allow file-read* file-write* {beneath(*writable, *_DEVICES)})"
    )
    return ["/usr/bin/sandbox-exec", "-p", profile]


#: The best first.
CONFINERS: Sequence[Confiner] = {"linux": (bubblewrap, landlock), "darwin": (seatbelt,)}.get(
    sys.platform, ()
)


async def confine_to(*folders: Path) -> list[str] | None:
    """The words that confine a command to `folders`, or None where nothing here can.

    Each way is tried first: Python must start in it, and fail to read a file beside the first
    folder. That also catches an ATLAS_HOME that lies inside the Python installation.
    """
    readable, writable = python_paths(), [str(folder) for folder in folders]
    with tempfile.NamedTemporaryFile(dir=folders[0].parent, prefix=".outside-") as outside:
        for confiner in CONFINERS:
            words = confiner(readable, writable)
            try:
                finished = await run_python(
                    *("-I", "-S", "-c", _CHECK, outside.name),
                    folder=folders[0],
                    timeout=_CHECK_SECONDS,
                    launcher=words,
                )
            except FileNotFoundError:
                continue
            if finished.output.endswith("confined\n"):
                return words
    return None
