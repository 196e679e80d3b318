"""Scores, tables and figures. They are functions of records, and train nothing."""

from pathlib import Path

from rich.console import Console

from ..fingerprint import digest, source_hash
from ..store import Record, Store, file_name, write_atomically
from .leaderboard import comparisons, leaderboard
from .pictures import draw
from .render import to_markdown, to_terminal
from .scores import current, scores_csv

__all__ = ["current", "publish", "show"]


def show(records: list[Record], console: Console) -> None:
    for group in comparisons(records).values():
        to_terminal(leaderboard(group)[0], console)


def _write_comparison(store: Store, name: str, records: list[Record]) -> list[str]:
    """The names of the files written to `tables/`."""
    figures = {f"{file_name(name, dataset)}.png": figure for dataset, figure in draw(records)}
    page = to_markdown(leaderboard(records)) + "".join(f"\n![]({file})\n" for file in figures)
    files = figures | {f"{name}.md": page.encode()}
    for file, content in files.items():
        write_atomically(store.folder / "tables" / file, content)
    return list(files)


def publish(store: Store, afresh: bool = True) -> str:
    """Write `scores.csv` and `tables/` from the folder's current records, and say so.

    Unless `afresh`, a table whose records have not changed is left as it is.
    """
    tables, code = store.folder / "tables", source_hash([Path(__file__)])
    with store.lock("reports"):
        stored = store.records()
        records = current(stored, store.requests())
        write_atomically(store.folder / "scores.csv", scores_csv(records).encode())
        written = {} if afresh else store.recall("tables") or {}
        for key, group in comparisons(records).items():
            name = file_name(*filter(None, key))
            state = digest(code, sorted((record["key"], record["finished"]) for record in group))
            before, files = written.get(name, ("", []))
            if before != state or not all((tables / file).exists() for file in files):
                written[name] = state, _write_comparison(store, name, group)
        store.remember("tables", written)
    message = f"Scores are in {store.folder / 'scores.csv'} and tables in {tables}"
    if outdated := len(stored) - len({record["key"] for record in records}):
        message += (
            f"\nThey leave out {outdated} records of other code or data, which stay in runs/."
        )
    return message
