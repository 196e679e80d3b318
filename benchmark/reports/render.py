"""Tables as Markdown and in the terminal."""

import re

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from .leaderboard import Table


def _escaped(text: str) -> str:
    """Names stay text. An underscore inside a word is no markup, and is left readable."""
    return re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def to_markdown(tables: list[Table]) -> str:
    blocks = []
    for table in tables:
        rule = [
            "---" if i == 0 or name == "Notes" else "---:" for i, name in enumerate(table.header)
        ]
        rows = [map(_escaped, table.header), rule, *(map(_escaped, row) for row in table.rows)]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        blocks += [f"## {_escaped(table.title)}", grid, *map(_escaped, table.notes)]
    return "\n\n".join(blocks) + "\n"


def to_terminal(table: Table, console: Console) -> None:
    grid = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
    )
    for name in table.header:
        grid.add_column(name, justify="left" if name in ("Method", "Notes") else "right")
    for row in table.rows:
        grid.add_row(*map(Text, row))
    console.print(f"\n{table.title}", style="bold")
    # At its natural width: a narrow terminal may wrap a line, but no digit is ever cut off.
    Console(file=console.file, width=10_000).print(grid)
    console.print("\n".join(table.notes), style="dim")
