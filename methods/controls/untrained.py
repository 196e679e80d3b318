"""The backbone with the weights that every method starts from."""

from dataclasses import dataclass

from .. import Method, Recipe, Shape


class Untrained(Method):
    @dataclass(frozen=True)
    class Config:
        """Nothing trains, so there is nothing to set."""

    family = "control"
    paper_tasks = Method.tasks

    @classmethod
    def paper(cls, shape: Shape) -> Recipe:
        return Recipe()
