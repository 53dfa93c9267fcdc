"""Progress bars, on stderr."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress

from airfed_cli.output import err

if TYPE_CHECKING:
    from airfed.federation.messages import Progress

_STAGES = {"queued": "queued", "running": "waiting for stations"}


@contextmanager
def progress_bar(title: str, rounds: int) -> Iterator[Callable[[Progress], None]]:
    """Yields the function that is told a run's news."""
    with _bar(progress.MofNCompleteColumn()) as bar:
        task = bar.add_task(title, total=rounds, note="starting")

        def show(news: Progress) -> None:
            note = _STAGES.get(news.status, "") if news.loss is None else f"loss {news.loss:.4g}"
            bar.update(task, completed=news.round, note=note)

        yield show
        done = bar.tasks[0].completed
        bar.update(task, total=done)  # The job may have stopped early.


@contextmanager
def counting_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields the function that is told how many are done."""
    with _bar(progress.MofNCompleteColumn()) as bar:
        task = bar.add_task(title, total=total, note="")
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def staged_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields the function that is told a stage's name, and the share of it that is done."""
    with _bar(progress.TaskProgressColumn()) as bar:
        tasks: dict[str, progress.TaskID] = {}

        def show(stage: str, share: float) -> None:
            if stage not in tasks:
                for task in tasks.values():
                    bar.update(task, completed=1)
                tasks[stage] = bar.add_task(stage, total=1, note="")
            bar.update(tasks[stage], completed=share)

        yield show


def _bar(count: progress.ProgressColumn) -> progress.Progress:
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        count,
        progress.TextColumn("{task.fields[note]}"),
        progress.TimeElapsedColumn(),
    )
    return progress.Progress(*columns, console=err, redirect_stdout=False)
