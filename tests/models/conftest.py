import pytest

from evalkit.models import keys


@pytest.fixture(autouse=True)
def _no_keys_left_over(monkeypatch):
    monkeypatch.setenv("PROVIDER_TEST_KEY", "sk-test-0123456789abcdef")
    keys.use_env_file(None)
    yield
    keys.use_env_file(None)


@pytest.fixture(params=["openai", "azure", "anthropic"])
def wire(request):
    return request.param
