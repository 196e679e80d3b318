"""What a protocol is and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..views.base import ViewKind


@dataclass(frozen=True)
class Outcome:
    metrics: dict[str, float]
    chosen: dict[str, Any] = field(default_factory=dict)
    """What the protocol settled on training or validation data."""
    series: dict[str, dict[str, float]] = field(default_factory=dict)
    """Metrics of each series, where series are the ranked rows."""
    picture: list[dict[str, Any]] = field(default_factory=list)
    """A few hundred points for each panel of the protocol's figure."""


@dataclass(frozen=True)
class Protocol:
    name: str
    task: str
    view: ViewKind
    evaluate: Callable[[Any, Any], Outcome]
    """Takes `Features`, or a control that predicts directly, and the view. Reports quote its
    docstring."""
    by_default: bool = True
    version: int = 1
