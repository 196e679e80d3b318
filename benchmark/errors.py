"""Errors that are the user's to mend, and so are shown without a traceback."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path


class UsageError(ValueError):
    pass


def known(name: str, choices: Iterable[str], kind: str) -> str:
    """The choice that `name` spells in any letter case, or an error that suggests one."""
    by_spelling = {choice.lower(): choice for choice in choices}
    if name.lower() in by_spelling:
        return by_spelling[name.lower()]
    close = difflib.get_close_matches(name.lower(), by_spelling, 1)
    options = ", ".join(by_spelling.values()) or "none"
    hint = f"did you mean '{by_spelling[close[0]]}'?" if close else f"the choices are: {options}"
    raise UsageError(f"unknown {kind} '{name}'; {hint}")


def describe(error: BaseException, near: Path | None = None) -> str:
    """An exception in one line, with the last line that it passed in the folder `near`."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [f for f in frames if near and Path(f.filename).parent == near]
    where = f"{places[-1].filename}, line {places[-1].lineno}: " if places else ""
    return f"{where}{type(error).__name__}: {' '.join(str(error).split())}"[:600]
