"""Who pays for Codex.

Its order is: the provider in its settings; then CODEX_API_KEY; then its stored login. A repo's settings
cannot choose the provider.
"""

from ..login import Login, Setup, key_warning, option_values
from .config import user_settings


def login(setup: Setup) -> Login:
    """Its login, from its settings, the entry's arguments and `codex login status`."""
    settings = user_settings(setup.env, setup.args)
    provider = settings.get("model_provider", "openai")
    for override in option_values(setup.args, "-c", "--config"):
        key, _, value = override.partition("=")
        if key.strip() == "model_provider":
            provider = value.strip(" \"'")
    if "--oss" in setup.args:
        return Login("uses a local model", "nobody")

    table = settings.get("model_providers", {}).get(provider, {})
    has_own_key = "env_key" in table or "experimental_bearer_token" in table
    borrows_the_login = table.get("requires_openai_auth") and not has_own_key
    if provider != "openai" and not borrows_the_login:
        return Login(f"uses the provider {provider}", f"the provider {provider}")

    if setup.env.get("CODEX_API_KEY"):
        warning = key_warning("codex", "CODEX_API_KEY")
        return Login("has a key", "the API key in CODEX_API_KEY", warning=warning)
    answer = setup.ask("login", "status")
    if answer.returncode:
        # It says so even where it can work, so this stops no race.
        return Login("not logged in", warning="codex says that it is not logged in: run `codex login`")
    if "api key" in answer.stderr.lower():
        return Login("logged in", "an API key")
    if "chatgpt" in answer.stderr.lower():
        return Login("logged in", "your subscription")
    return Login("logged in", doubt="that way to log in is new to pairmark")
