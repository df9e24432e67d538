"""The options of a run as flags of a `pairmark` command."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import use_flags
from ..options import OPTIONS
from ..run.option_values import OUTPUTS, Values, parse_value, refuse_bad_outputs


def add_flags(parser: ArgumentParser, command: str, **other_flags: str) -> None:
    """Add the command's flags from the table of options, and have messages advise only those.

    `other_flags` names, by option, what the command has in place of a flag from the table.
    """
    offered = [option for option in OPTIONS if command in option.flag_of.split()]
    for option in offered:
        parser.add_argument(option.flag("--"), dest=option.key, **option.argparse_keywords)
    flags = {option.name: option.flag("--") for option in offered} | other_flags
    parser.set_defaults(flags=flags)
    use_flags(flags)


def typed_values(arguments: Namespace) -> Values:
    """The values of those flags that were typed. Raise OptionError for one that is wrong."""
    values = {}
    for option in OPTIONS:
        if (given := getattr(arguments, option.key, None)) is not None:
            values[option.name] = parse_value(option, str(given), Path.cwd(), option.flag("--"))
    return values


def typed_outputs(arguments: Namespace) -> dict[str, Path]:
    """The files to write, by option. Raise OptionError for one that must not or cannot be written."""
    outputs = {name: path for name, path in typed_values(arguments).items() if name in OUTPUTS and path}
    refuse_bad_outputs(outputs)
    return outputs
