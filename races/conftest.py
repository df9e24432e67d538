"""Any step of a race can be replaced or wrapped here. This adds a house rule to the built-in brief."""

import pytest


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_pairmark_brief(task):
    brief = yield
    return brief + "- Use the standard library only.\n"
