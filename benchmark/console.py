"""What the command line prints to, and its progress bar."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from .cell import Cell
from .cluster import Cluster
from .store import Store
from .workers import Workers

# Names come from users, so nothing printed is read as markup.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def run_with_progress(runner: Workers | Cluster, cells: list[Cell], store: Store) -> None:
    count = TextColumn(f"{{task.fields[done]}}/{len(cells)}")
    columns = BarColumn(20), count, TimeElapsedColumn(), TimeRemainingColumn()
    running = TextColumn("left  {task.description}", markup=False)
    with Progress(*columns, running, console=err, transient=True, speed_estimate_period=1e9) as bar:
        # The longest cells run first, so a count of cells would overstate the time left.
        task = bar.add_task("", total=sum(cell.data[-1].work for cell in cells), done=0)

        def show(active: list[Cell]) -> None:
            bar.update(task, description="; ".join(map(str, active)))

        for number, cell in enumerate(runner.run(cells, store, show), 1):
            bar.update(task, advance=cell.data[-1].work, done=number)
            if not err.is_terminal:
                left = _time_left(bar.tasks[0].time_remaining)
                err.print(f"[{number}/{len(cells)}] {cell}{left}")


def _time_left(seconds: float | None) -> str:
    return f"; about {seconds // 60:.0f} min {seconds % 60:.0f} s left" if seconds else ""
