"""Any step of a race can be replaced or wrapped here, beside pytest's own hooks."""

import pytest


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_pairmark_brief(task):
    """Add a house rule to the built-in brief."""
    brief = yield
    return brief + "- Use the standard library only.\n"


def pytest_ignore_collect(collection_path, config):
    """Keep a first run short: the tasks in more/ are for a comparison."""
    if collection_path.name == "more" and not config.getoption("pairmark_until_decided", default=False):
        return True
    return None
