"""Reading a run's options from pytest's flags and ini file."""

import re

import pytest

from ..errors import OptionError, flag
from ..options import OPTIONS, Option
from ..run.option_values import Values, parse_value
from ..run.settings import Settings, settle
from ..store import Store
from .front import Front


def read_settings(config: pytest.Config, front: Front, store: Store) -> Settings:
    """Raise PairmarkError for a value that is wrong, or for options that do not go together."""
    arguments = [str(argument) for argument in config.invocation_params.args]
    typed: Values = {**front.typed, "flags": front.flags}
    project: Values = {**front.project_values}
    for option in OPTIONS:
        # A flag from `addopts` is the project's, and was not typed.
        spellings = re.compile(f"({option.flag()}|(-o|--override-ini=)?{option.key})(=|$)")
        values = typed if any(map(spellings.match, arguments)) else project
        values |= _value_in(config, option)

    selection = {"keywords": config.option.keyword, "marks": config.option.markexpr, "only_tasks": None}
    values = typed if any(argument.startswith(("-k", "-m")) for argument in arguments) else project
    values |= selection

    settings = settle(typed, project, store, front.continued)
    has_baseline = settings.baseline_file or (project | typed).get("baseline")
    for name in ("gate", "gate_cost"):
        if config.getoption(f"pairmark_{name}") and not has_baseline:
            raise OptionError(f"{flag(name)} has nothing to compare with: add {flag('baseline')} PATH")
    return settings


def _value_in(config: pytest.Config, option: Option) -> Values:
    """The value of the flag, or else of the ini option. Empty if neither is set."""
    value, start, source = config.getoption(option.key), config.invocation_params.dir, option.flag()
    if value is None and option.has_ini:
        try:
            value, source = config.getini(option.key), option.key
        except TypeError as error:
            raise OptionError(f"{error}: put the value in quotes") from None
        except ValueError as error:
            raise OptionError(f"{option.key} is wrong ({error}): write true or false") from None
        start = config.inipath.parent if config.inipath and config.inipath.is_file() else config.rootpath
    if value is None:
        return {}
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return {option.name: parse_value(option, text, start, source)}
