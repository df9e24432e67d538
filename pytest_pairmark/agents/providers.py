"""The hosts, secret variables and logins of the model providers, which several CLIs share."""

from collections.abc import Mapping
from pathlib import Path

from .settings_files import contents, matching, named_by

ANTHROPIC_HOSTS = ("api.anthropic.com", "platform.claude.com", "console.anthropic.com")
OPENAI_HOSTS = ("api.openai.com", "chatgpt.com", "auth.openai.com")
GOOGLE_LOGIN_HOSTS = ("oauth2.googleapis.com", "sts.googleapis.com", "iamcredentials.googleapis.com")

AWS_KEYS = ("AWS_*",)
AZURE_OPENAI_KEYS = ("AZURE_API_KEY", "AZURE_OPENAI_*", "AZURE_AI_*")
GOOGLE_AI_KEYS = (
    "GEMINI_*",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_*",
    "GOOGLE_GENAI_*",
    "GOOGLE_*_BASE_URL",
)
GOOGLE_CLOUD_KEYS = ("GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS*", "GOOGLE_CLOUD_*", "CLOUDSDK_AUTH_*")
_VENDORS = (
    "AI_GATEWAY AIDER AMP ANYSCALE BASETEN CEREBRAS CO CODESTRAL COHERE COPILOT CURSOR DASHSCOPE DEEPINFRA "
    "DEEPSEEK FACTORY FIREWORKS FIREWORKS_AI GROK GROQ HUGGINGFACE KIMI LITELLM LITELLM_PROXY LLAMA LLM "
    "LM_STUDIO MINIMAX MISTRAL MOONSHOT NEBIUS NVIDIA NVIDIA_NIM OLLAMA OPENROUTER PERPLEXITY "
    "PERPLEXITYAI QWEN REPLICATE SAMBANOVA TOGETHER TOGETHERAI XAI ZAI ZHIPU"
)
MODEL_KEYS = (
    *("ANTHROPIC_*", "OPENAI_*", "AWS_BEARER_TOKEN_BEDROCK", "HF_TOKEN", "AIDER_*"),
    *(*GOOGLE_AI_KEYS, *AZURE_OPENAI_KEYS),
    *(f"{vendor}_API_*" for vendor in _VENDORS.split()),
)


def bedrock_hosts(env: Mapping[str, str]) -> list[str]:
    region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION") or "us-east-1"
    services = ("bedrock", "bedrock-runtime", "sts", "oidc", "portal.sso")
    return [f"{service}.{region}.amazonaws.com" for service in services]


def aws_login(home: Path) -> dict[Path, bytes]:
    return contents(matching(home / ".aws", "config", "credentials", "sso/cache/*.json"))


def vertex_hosts(region: str | None) -> list[str]:
    regional = [f"{region}-aiplatform.googleapis.com"] if region else []
    return ["aiplatform.googleapis.com", *regional, *GOOGLE_LOGIN_HOSTS]


def google_login(env: Mapping[str, str], home: Path) -> dict[Path, bytes]:
    default = home / ".config/gcloud/application_default_credentials.json"
    return contents(named_by(env, "GOOGLE_APPLICATION_CREDENTIALS")) or contents([default])
