"""Results, printed as an indented table or as JSON."""

import json
from collections.abc import Iterator
from typing import Any


def _lines(results: dict[str, Any], indent: str = "") -> Iterator[str]:
    """Nested results as an indented table; the innermost level shares a line."""

    def cell(value: Any) -> str:
        if isinstance(value, dict):
            return "  ".join(f"{name} {cell(each)}" for name, each in value.items())
        if isinstance(value, list) and value:
            return "  ".join(map(cell, value))
        return "-" if value in (None, []) else str(value)

    for name, value in results.items():
        if isinstance(value, dict) and any(
            isinstance(each, dict | list | str) for each in value.values()
        ):
            yield indent + name
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent + name:30} {cell(value)}"


def show(results: dict[str, Any], as_json: bool) -> None:
    print(json.dumps(results, indent=1) if as_json else "\n".join(_lines(results)))
