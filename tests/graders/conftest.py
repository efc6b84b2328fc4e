import pytest

from evalkit.graders.sandbox.running import available_walls


@pytest.fixture
def sandbox():
    if available_walls() == "none":
        pytest.skip("bubblewrap is not installed, or this machine forbids its namespaces.")
