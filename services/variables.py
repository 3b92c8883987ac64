"""`${NAME}` in a `[[site]]` rule."""

import re
from collections.abc import Mapping

_VARIABLE = re.compile(r"\$\{([^}]*)\}")


def variables_in(text: str) -> list[str]:
    """Each `${NAME}`, as it is written."""
    return [found[0] for found in _VARIABLE.finditer(text)]


def filled_in(text: str, environment: Mapping[str, str]) -> str:
    """Raises ValueError for a variable that is not set, or is empty."""

    def value_of(found: re.Match[str]) -> str:
        name = found[1]
        if not name.isidentifier():
            raise ValueError("only the name of an environment variable can stand in ${…}")
        if not environment.get(name):
            raise ValueError(f"the environment variable {name} is not set, or is empty")
        return environment[name].strip("\r\n")  # as it may come from a file

    return _VARIABLE.sub(value_of, text)
