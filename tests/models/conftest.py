import pytest


@pytest.fixture(autouse=True)
def _test_key(monkeypatch):
    monkeypatch.setenv("PROVIDER_TEST_KEY", "sk-test-0123456789abcdef")


@pytest.fixture(params=["openai", "azure", "anthropic"])
def wire(request):
    return request.param
