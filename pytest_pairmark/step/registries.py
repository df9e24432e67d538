"""The secrets that installs and `setup` keep, as patterns for their names."""

REGISTRY_CREDENTIALS = (
    *("PIP_*", "PIPENV_*", "PDM_*", "POETRY_HTTP_BASIC_*", "POETRY_REPOSITORIES_*"),
    *("UV_INDEX*", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"),
    *("NPM_*", "NODE_AUTH_TOKEN", "YARN_*", "PNPM_*", "BUN_*", "COREPACK_NPM_*"),
    *("CARGO_REGISTRIES_*", "CARGO_HTTP_PROXY", "GOPROXY", "GOAUTH"),
    *("BUNDLE_*", "COMPOSER_AUTH", "MAVEN_*", "ORG_GRADLE_PROJECT_*", "NUGET_*"),
    *("ARTIFACTORY_*", "CODEARTIFACT_*", "NEXUS_*"),
    "GIT_CONFIG_*",  # how a job gives git its login, for dependencies in private repos
)
