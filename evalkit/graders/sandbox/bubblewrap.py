"""The bubblewrap command: Python and its libraries to read, a scratch folder to write, and nothing else."""

import errno
import platform
import shutil
import struct
import sys
import sysconfig
from pathlib import Path

SCRATCH = "/scratch"
_SCRATCH_BYTES = 64 * 2**20
_SYSTEM = ("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share/zoneinfo", "/bin", "/lib", "/lib64", "/etc/ld.so.cache")

# By machine: its audit code, the number of clone, and the calls that are refused outright. Those are fork and vfork,
# unshare, the three for the kernel's keyring, and shmget, whose memory no limit counts.
_SYSTEM_CALLS = {
    "x86_64": (0xC000003E, 56, (57, 58, 272, 248, 249, 250, 29)),
    "aarch64": (0xC00000B7, 220, (97, 217, 218, 219, 194)),
}
_CLONE3, _CLONE_THREAD, _X32_CALLS = 435, 0x10000, 0x40000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _MACHINE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000


def program() -> str | None:
    """Where bubblewrap is, on a machine whose system calls can be filtered."""
    return shutil.which("bwrap") if sys.platform == "linux" and platform.machine() in _SYSTEM_CALLS else None


def python() -> str:
    return str(Path(sys.executable).resolve())


def packages() -> list[str]:
    """Where this environment's libraries are, such as numpy."""
    return sorted({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})


def command(bwrap: str, filter_descriptor: int, *, sized: bool) -> list[str]:
    """`sized` caps the scratch folder, which bubblewrap can do from version 0.7."""
    libraries = str(Path(sys.base_prefix, "lib").resolve())
    readable = dict.fromkeys(
        (*_SYSTEM, python(), libraries, str(Path(sysconfig.get_path("stdlib")).resolve()), *packages())
    )
    size = ["--size", str(_SCRATCH_BYTES)] if sized else []
    return [
        *(bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"),
        *(*size, "--tmpfs", SCRATCH, *size, "--tmpfs", "/tmp", "--dev", "/dev"),
        *(part for path in readable for part in ("--ro-bind-try", path, path)),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", SCRATCH, "--seccomp", str(filter_descriptor)),
        # Without /proc, a Python that was unpacked somewhere can't find its own libraries.
        *("--setenv", "LD_LIBRARY_PATH", libraries),
    ]


def one_process_filter() -> bytes:
    """A seccomp program that allows threads but no new process. RLIMIT_NPROC would not bind root, as in CI."""
    machine, clone, refused = _SYSTEM_CALLS[platform.machine()]
    refuse = (_RETURN, 0, 0, _REFUSE | errno.EPERM)
    steps = [(_LOAD, 0, 0, _MACHINE), (_IF_EQUAL, 1, 0, machine), refuse]
    steps += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), refuse]
    for number in refused:
        steps += [(_IF_EQUAL, 0, 1, number), refuse]
    # The flags of clone3 can't be seen from here. Told that it does not exist, the C library falls back on clone.
    steps += [(_IF_EQUAL, 0, 1, _CLONE3), (_RETURN, 0, 0, _REFUSE | errno.ENOSYS)]
    steps += [(_IF_EQUAL, 0, 3, clone), (_LOAD, 0, 0, _FIRST_ARGUMENT), (_IF_ANY_BIT, 1, 0, _CLONE_THREAD), refuse]
    steps += [(_RETURN, 0, 0, _ALLOW)]
    return b"".join(struct.pack("HBBI", *step) for step in steps)
