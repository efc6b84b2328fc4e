import os
import signal
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def _test_environment(tmp_path_factory):
    """No test sees a real key."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL", "_AUTH_TOKEN", "OLLAMA_HOST")):
                patch.delenv(name)
        patch.setenv("EVALKIT_APPROVALS", str(tmp_path_factory.mktemp("approvals")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A suite started in the background inherits an ignored Ctrl+C, and passes that on to its commands."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def reference(repository):
    folder = os.environ.get("EVALKIT_REFERENCE_DATA")
    if not folder:
        pytest.skip("Set EVALKIT_REFERENCE_DATA to the folder of public reference data.")
    return (repository / folder).resolve()


@pytest.fixture
def provider():
    from tests.support.provider import Provider

    with Provider() as server:
        yield server
