"""A pytest plugin that adds `--quick`, and keeps what needs a browser or a model download out of that tier."""

import os

import pytest

TEST_MODELS = {
    "EVALKIT_LOCAL_MODEL": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "EVALKIT_ENCODER": "sentence-transformers/all-MiniLM-L6-v2",
}
NO_MODEL = "./mark-this-test-local_model"
LEFT_OUT = ("browser", "local_model", "slow")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help=f"Leave out the tests marked {', '.join(LEFT_OUT)}.")


def pytest_configure(config):
    if hasattr(config, "workerinput"):  # Workers have a core each, and threads that share one spin while they wait.
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
        if "reference" in item.fixturenames:  # Whole public data sets.
            item.add_marker(pytest.mark.slow)
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if _marked(item, *LEFT_OUT)])
        items[:] = [item for item in items if not _marked(item, *LEFT_OUT)]


def pytest_runtest_setup(item):
    """A test that is marked as needing a model gets the smallest, and any other gets a missing folder."""
    os.environ.update(TEST_MODELS if _marked(item, "local_model", "browser") else dict.fromkeys(TEST_MODELS, NO_MODEL))


def _marked(item, *names):
    return any(map(item.get_closest_marker, names))
