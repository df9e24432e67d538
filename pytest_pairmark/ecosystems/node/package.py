"""Reading a package.json."""

import json
from collections.abc import Iterable
from typing import Any


def fields_of(text: str) -> dict[str, Any]:
    """The fields of a package.json. A broken one has none, and the checks will show it."""
    try:
        return dict(json.loads(text))
    except (TypeError, ValueError, RecursionError):
        return {}


def required_by(manifests: Iterable[str], *sections: str) -> set[str]:
    """The packages that these texts of package.json list in some sections."""
    listed = (fields.get(section) for fields in map(fields_of, manifests) for section in sections)
    return {name for names in listed if isinstance(names, dict) for name in names}
