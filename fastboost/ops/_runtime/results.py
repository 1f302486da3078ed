"""Tasks that give results."""

from collections.abc import Callable

from .pool import run_tasks


def map_tasks[Result](task: Callable[[int], Result], n_tasks: int, cost: float) -> list[Result]:
    """`run_tasks`, which also returns each task's result, in order."""
    results: dict[int, Result] = {}

    def keep(index: int) -> None:
        results[index] = task(index)

    run_tasks(keep, n_tasks, cost)
    return [results[index] for index in range(n_tasks)]


def all_or_none[Result](results: list[Result | None]) -> list[Result] | None:
    """None if any task gave up."""
    found = [result for result in results if result is not None]
    return found if len(found) == len(results) else None
