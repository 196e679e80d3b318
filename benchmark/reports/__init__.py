"""Scores, tables and figures. They are functions of records, and train nothing."""

import functools
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rich.console import Console

from ..fingerprint import digest, source_hash
from ..store import Record, Store, file_name, write_atomically
from . import latex, markdown, page, paragraph, study
from .comparison import Comparison
from .figures import figures
from .pictures import draw
from .scores import scores, to_csv
from .standings import details, standings
from .tables import appendix, leaderboard
from .versions import by_table, current

__all__ = ["PAGE", "current", "publish", "show", "show_study", "studies"]

Files = dict[str, str | bytes]
PAGE = "index.html"


def show(records: list[Record], console: Console) -> None:
    for comparison in map(Comparison, by_table(records).values()):
        markdown.to_terminal(leaderboard(comparison, standings(comparison), brief=True), console)


def studies(*stores: Store) -> list[Record]:
    """The layout of each study, as it was last run."""
    requests = sorted((r for one in stores for r in one.requests()), key=lambda r: r["time"])
    latest = {request["suite"]: request["study"] for request in requests if request.get("study")}
    return [latest[name] for name in sorted(latest)]


def show_study(layout: Record, records: list[Record], console: Console) -> None:
    for part in study.parts(layout, records):
        markdown.to_terminal(part.table, console)


def _files(name: str, comparison: Comparison, every_format: bool) -> tuple[Files, dict[str, Any]]:
    """One comparison's files, and what it adds to those that all comparisons share."""
    ranking, cells = standings(comparison), details(comparison)
    board, detail = leaderboard(comparison, ranking), appendix(comparison, cells)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A name's missing glyphs.
        images = (
            {f"{name}-{end}": image for end, image in figures(comparison, ranking)}
            if every_format
            else {}
        )
        images |= {
            f"{name}-on-{file_name(data)}.png": image for data, image in draw(comparison.records)
        }
    blocks = [
        *map(markdown.to_markdown, (board, detail)),
        f"## Protocol\n\n{markdown.escaped(paragraph.plain(comparison))}\n",
        *(f"![]({file})\n" for file in images if file.endswith(".png")),
    ]
    files: Files = {f"{name}.md": "\n".join(blocks), **images}
    if not every_format:
        return files, {}
    files |= {
        f"{name}.tex": latex.to_latex(board, name),
        f"{name}.csv": to_csv(ranking.reset_index()),
        f"{name}-appendix.tex": latex.paged(detail, f"{name}-appendix"),
        f"{name}-appendix.csv": to_csv(cells),
        f"{name}-pairs.csv": to_csv(comparison.tests.pairs),
        f"{name}-protocol.tex": paragraph.with_citations(comparison),
    }
    section = page.section(comparison, ranking, cells, board, detail)
    return files, {"section": section, "cited": paragraph.cited(comparison)}


@functools.cache
def _code() -> str:
    return source_hash([Path(__file__)])


def _write(folder: Path, files: Files) -> None:
    for name, content in files.items():
        write_atomically(folder / name, content.encode() if isinstance(content, str) else content)


def _write_studies(
    store: Store, layouts: list[Record], records: list[Record], afresh: bool
) -> None:
    folder, finished = store.folder / "tables", {r["key"]: r["finished"] for r in records}
    for layout in layouts:
        times = [finished.get(key) for part in layout["parts"] for key, *_ in part["points"]]
        state, name = digest(_code(), layout, times), layout["name"]
        if afresh or store.recall(name) != state or not (folder / f"{name}.md").exists():
            _write(folder, study.files(layout, records))
            store.remember(name, state)


def _write_tables(store: Store, records: list[Record], afresh: bool) -> None:
    """Once a folder has every format, runs keep them all up to date, so that none goes stale."""
    folder = store.folder / "tables"
    every_format = afresh or (folder / PAGE).exists()
    before, tables = store.recall("tables") or {}, {}
    for name, group in by_table(records).items():
        state = digest(_code(), every_format, sorted((r["key"], r["finished"]) for r in group))
        table = before.get(name, {"state": ""})
        if (
            afresh
            or table["state"] != state
            or not all((folder / f).exists() for f in table["files"])
        ):
            files, shared = _files(name, Comparison(group), every_format)
            _write(folder, files)
            table = {"state": state, "files": list(files), **shared}
        tables[name] = table
    written = [file for table in tables.values() for file in table["files"]]
    if every_format and tables and (afresh or tables != before):
        sections = {name: table["section"] for name, table in tables.items()}
        cited = (key for table in tables.values() for key in table["cited"])
        titles = {name: section["title"] for name, section in sections.items()}
        _write(
            folder,
            {
                "references.bib": paragraph.bibliography(cited),
                "report.tex": latex.document(titles, written),
                PAGE: page.page(sections),
            },
        )
    for stale in {file for table in before.values() for file in table["files"]} - set(written):
        (folder / Path(stale).name).unlink(missing_ok=True)
    if tables != before:
        store.remember("tables", tables)


def publish(
    store: Store,
    *others: Store,
    afresh: bool = True,
    wanted: Callable[[Record], bool] = bool,
) -> str:
    """Write `scores.csv` and `tables/` from these folders' records into the first, and say so.

    `afresh` writes every format. Otherwise only a table whose records changed is written.
    """
    # Records are read under the lock, or a slower run would overwrite a faster one's tables.
    with store.lock("reports"):
        stored = [record for one in (store, *others) for record in one.records()]
        records = current(store, *others)
        latest = [record for record in records if not record["edition"]]
        _write(store.folder, {"scores.csv": to_csv(scores(latest))})
        _write_tables(store, list(filter(wanted, records)), afresh)
        _write_studies(store, studies(store, *others), stored, afresh)
    message = f"Scores are in {store.folder / 'scores.csv'} and tables in {store.folder / 'tables'}"
    if outdated := len(
        {r["key"] for r in stored if not r.get("reference")} - {r["key"] for r in records}
    ):
        message += f"\nThey leave out {outdated} records of methods' other versions, kept in runs/."
    return message
