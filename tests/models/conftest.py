import pytest


@pytest.fixture(autouse=True)
def _test_keys(monkeypatch):
    monkeypatch.setenv("PROVIDER_TEST_KEY", "sk-test-0123456789abcdef")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "DUMMYKEYID")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(params=["openai", "azure", "anthropic"])
def wire(request):
    return request.param


@pytest.fixture(params=["openai", "azure", "anthropic", "responses", "gemini", "bedrock", "ollama"])
def any_wire(request):
    return request.param
