"""Tables as Markdown and in the terminal."""

import re
from itertools import groupby

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

from .tables import Entry, Table


def escaped(text: str) -> str:
    """Names stay text. An underscore inside a word is no markup, and is left readable."""
    return re.sub(r"([\\`*\[\]<>|&~$]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def _entry(entry: Entry) -> str:
    return f"**{entry.text}**" if entry.best else entry.text


def to_markdown(table: Table) -> str:
    marks, width = table.footnotes, len(table.header) - 1
    lines = [list(map(escaped, table.header)), ["---", *["---:"] * width]]
    for group, rows in groupby(table.rows, lambda row: row.group):
        lines += [[f"*{group}*", *[""] * width]] * bool(group)
        for row in rows:
            own = table.marks(row)
            name = escaped(row.name) + f" <sup>{own}</sup>" * bool(own)
            lines.append([name, *map(_entry, row.entries)])
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    footnotes = " ".join(f"<sup>{mark}</sup> {escaped(text)}." for text, mark in marks.items())
    blocks = [f"## {escaped(table.title)}", grid, footnotes, escaped(" ".join(table.notes))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def to_terminal(table: Table, console: Console) -> None:
    table = table.narrowed()
    grid = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
    )
    for place, name in enumerate(table.header):
        grid.add_column(name, justify="right" if place else "left")
    grid.add_column("Notes" * any(row.remarks for row in table.rows))
    for row in table.rows:
        entries = (Text(entry.text, "bold" if entry.best else "") for entry in row.entries)
        grid.add_row(Text(row.name), *entries, Text("; ".join(row.remarks)))
    console.print(f"\n{table.title}", style="bold")
    # At its natural width: a narrow terminal may wrap a line, but no digit is ever cut off.
    Console(file=console.file, quiet=console.quiet, width=10_000).print(grid)
    console.print("\n".join(table.notes), style="dim")
