import pytest

QUIET = {
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}


@pytest.fixture(autouse=True)
def _on_loopback_alone(home, provider, monkeypatch, tmp_path):
    own = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": "key", "HOME": str(tmp_path)}
    for name, value in (QUIET | own).items():
        monkeypatch.setenv(name, value)
