"""Scores, tables and figures. They are functions of records, and train nothing."""

from rich.console import Console

from ..store import Record, Store, file_name, write_atomically
from .leaderboard import comparisons, leaderboard
from .pictures import draw
from .render import to_markdown, to_terminal
from .scores import current, scores_csv

__all__ = ["current", "publish", "show"]


def show(records: list[Record], console: Console) -> None:
    for group in comparisons(records).values():
        to_terminal(leaderboard(group)[0], console)


def publish(store: Store) -> str:
    """Write `scores.csv` and `tables/` from the folder's current records, and say so."""
    tables = store.folder / "tables"
    with store.lock("reports"):
        stored = store.records()
        records = current(stored, store.requests())
        write_atomically(store.folder / "scores.csv", scores_csv(records).encode())
        for key, group in comparisons(records).items():
            name, page = file_name(*filter(None, key)), to_markdown(leaderboard(group))
            for dataset, figure in draw(group):
                path = tables / f"{file_name(name, dataset)}.png"
                write_atomically(path, figure)
                page += f"\n![]({path.name})\n"
            write_atomically(tables / f"{name}.md", page.encode())
    message = f"Scores are in {store.folder / 'scores.csv'} and tables in {tables}"
    if outdated := len(stored) - len({record["key"] for record in records}):
        message += (
            f"\nThey leave out {outdated} records of other code or data, which stay in runs/."
        )
    return message
