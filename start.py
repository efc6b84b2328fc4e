"""Set up evalkit in .venv, then start it. Needs only Python 3.11 or newer.

  python3 start.py demo       run the first workbook and print its score
  python3 start.py lab        open the workbooks in JupyterLab
  python3 start.py test       run the tests; with --quick, only those that need no model, browser or long wait
  python3 start.py install    only set up, with the development tools

Further arguments are passed on, and any other evalkit command works too. On Windows, type py for python3.
"""

import hashlib
import os
import platform
import signal
import ssl
import subprocess
import sys
import sysconfig
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036
    print(f"evalkit needs Python 3.11 or newer, and this is {sys.version.split()[0]}.", file=sys.stderr)
    print("Install one from python.org, then run this command with it.", file=sys.stderr)
    sys.exit(2)

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PINS = ["-c", "constraints.txt"]
PIP = ["-m", "pip", "install", "--disable-pip-version-check", *PINS]
NO_VENV = "Could not create .venv. Check that this folder is writable; on Debian or Ubuntu, install python3-venv."
NO_PACKAGES = """Could not install the packages; the cause is above. Check the network and the free disk space (2 GB).
Behind a company proxy, set HTTPS_PROXY; for a package mirror, PIP_INDEX_URL; for its certificate, PIP_CERT.
Then run the same command again."""
# Where the pins have wheels. .ci/wheels checks these against the package index.
NEWEST_PYTHON = (3, 15)
OLDEST_MACOS = (12, 0)
OLDEST_GLIBC = (2, 28)


class SetupError(Exception):
    pass


def succeeds(*arguments: str) -> bool:
    return PYTHON.exists() and subprocess.call([PYTHON, *arguments], cwd=ROOT) == 0


def older(version: str, than: tuple[int, int]) -> bool:
    return tuple(int(part) for part in f"{version}.0".split(".")[:2] if part.isdigit()) < than


def obstacle() -> str | None:
    """Why some package has no build for this Python on this computer, and what to do about it."""
    build = sysconfig.get_platform()
    if sys.version_info[:2] > NEWEST_PYTHON:
        return "this Python, which is too new. Install Python {}.{}, and run this with it.".format(*NEWEST_PYTHON)
    if build.startswith("win") and build != "win-amd64":
        return (
            f"Python for {'ARM' if build == 'win-arm64' else '32-bit'} Windows. Get the 'Windows installer (64-bit)' "
            "from python.org, which Windows 11 on ARM can run too, and run this with that Python."
        )
    macos = platform.mac_ver()[0]
    # A Python that was built on an old Mac takes every later macOS for 10.16.
    if build.startswith("macosx") and macos != "10.16" and older(macos, OLDEST_MACOS):
        return f"macOS {macos}. Update to macOS {OLDEST_MACOS[0]} or newer."
    libc, version = platform.libc_ver()
    if build.startswith("linux") and (
        not build.endswith(("x86_64", "aarch64")) or libc != "glibc" or older(version, OLDEST_GLIBC)
    ):
        return "this Linux. Use one for x86-64 or ARM64 with glibc {}.{} or newer, such as Debian.".format(
            *OLDEST_GLIBC
        )
    return None


def create_environment() -> None:
    if not succeeds("-c", "import sys; sys.exit(sys.version_info < (3, 11))"):
        if reason := obstacle():
            raise SetupError(f"Some packages that evalkit needs are not made for {reason}")
        if subprocess.call([sys.executable, "-m", "venv", "--clear", "--without-pip", VENV]):
            raise SetupError(NO_VENV)
    if subprocess.call([PYTHON, "-m", "ensurepip"], stdout=subprocess.DEVNULL):
        raise SetupError(NO_VENV)


def system_certificates() -> list[str]:
    """Options that make pip trust what this computer trusts, which it does unasked only from version 24.2."""
    if succeeds("-c", "import pip, sys; sys.exit([int(n) for n in pip.__version__.split('.')[:2]] < [23, 3])"):
        return ["--use-feature=truststore"]
    trusted = ssl.create_default_context().get_ca_certs(binary_form=True)
    bundle = VENV / "certificates.pem"
    bundle.write_text("".join(map(ssl.DER_cert_to_PEM_cert, trusted)), encoding="ascii")
    return ["--cert", str(bundle)] if trusted else []


def install_packages(project: str) -> None:
    pip = PIP
    if not succeeds(*pip, "uv"):
        print("Trying again with this computer's certificates.", file=sys.stderr)
        pip = [*PIP, *system_certificates()]
        if not succeeds(*pip, "uv"):
            raise SetupError(NO_PACKAGES)
    uv = ["-m", "uv", "pip", "install", "--system-certs", "--python", str(PYTHON), *PINS, "-b", "constraints.txt"]
    if sys.dont_write_bytecode:  # Or every start would compile the packages again, which takes many seconds.
        uv.append("--compile-bytecode")
    if not succeeds(*uv, "-e", project):
        print("Trying again with pip, which is slower but reads your pip settings.", file=sys.stderr)
        if not succeeds(*pip, "-e", project):
            raise SetupError(NO_PACKAGES)


def set_up(*, tools: bool) -> None:
    """Install, unless this folder was already set up from the same pins."""
    sources = [os.fsencode(ROOT), (ROOT / "pyproject.toml").read_bytes(), (ROOT / "constraints.txt").read_bytes()]
    state = hashlib.sha256(b"\0".join(sources)).hexdigest()
    stamp = VENV / "evalkit-installed"
    installed = stamp.read_text(encoding="ascii").split() if stamp.exists() and PYTHON.exists() else []
    if state in installed and (not tools or "tools" in installed):
        return
    print("Setting up .venv. This takes a few minutes, and later starts skip it.", file=sys.stderr)
    create_environment()
    stamp.unlink(missing_ok=True)
    install_packages(".[dev]" if tools else ".")
    stamp.write_text(f"{state} tools" if tools else state, encoding="ascii")


def hand_over(*arguments: str) -> int:
    if os.name != "nt":
        os.execv(PYTHON, [str(PYTHON), *arguments])
    signal.signal(signal.SIGINT, lambda *_: None)  # The child gets Ctrl+C too, and decides what it means.
    return subprocess.call([PYTHON, *arguments])


def main(command: str = "--help", *arguments: str) -> int:
    if command in ("-h", "--help"):
        print(__doc__)
        return 0
    try:
        set_up(tools=command in ("test", "install"))
    except (SetupError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    if command == "install":
        return 0
    if command == "test":
        os.chdir(ROOT)
        return hand_over("-m", "pytest", "-n", "auto", "--maxprocesses=4", "--dist=worksteal", *arguments)
    return hand_over("-P", "-m", "evalkit", command, *arguments)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
