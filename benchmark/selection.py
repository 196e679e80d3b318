"""From what a user types after `--suite` and `--datasets` to the files of each data set."""

from collections.abc import Callable
from dataclasses import replace

from .. import datasets
from ..datasets import SUITES, DataError, Source, own
from ..datasets.leaks import leak
from .errors import UsageError, known
from .inspection import Data
from .request import Request

CUSTOM = "custom"


class Selection:
    """The data sets that a request names. Those named by a path are found at once."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._located: dict[str, Source] = {}
        names = [name for text in request.datasets for name in self._resolve(text)]
        self.suite, self.names = self._suite(list(dict.fromkeys(names)))
        self.origin: str | None = None
        """The set that encoders train on in place of each one's own."""
        if request.pretrain_on:
            self.origin, *more = self._resolve(request.pretrain_on)
            if more:
                raise UsageError(f"{request.pretrain_on} holds several sets; pretrain on one")
        used = (source.reading.given() for source in self._located.values() if source.reading)
        if idle := sorted(request.reading.given().difference(*used)):
            raise UsageError(
                f"--{idle[0].replace('_', '-')} applies to none of these data sets; see which "
                "files each option is for in docs/own-data.md"
            )

    def _resolve(self, text: str) -> list[str]:
        request = self.request
        if not own.is_path(text):
            return [datasets.resolve(text, request.data_dir)]
        sources = own.locate(text, request.reading)
        for source in sources:
            if self._located.setdefault(source.name, source) != source:
                raise UsageError(f"two data sets would both be called '{source.name}'; rename one")
        return [source.name for source in sources]

    def _suite(self, names: list[str]) -> tuple[str, list[str]]:
        if self.request.suite is None and names:
            archives = ("ucr", "uea", "ett", "yahoo", "nab", "ucr-anomaly")
            return next((s for s in archives if {*names} <= {*SUITES[s].datasets}), CUSTOM), names
        suite = SUITES[known(self.request.suite or "demo", SUITES, "suite")]
        if strangers := [name for name in names if name not in suite.datasets]:
            raise UsageError(
                f"not in the suite {suite.name}: {', '.join(strangers)}; leave out --suite"
            )
        return suite.name, names or list(suite.datasets)

    def task(self, name: str) -> str:
        entry = self._located.get(name) or datasets.CATALOGUE.get(name)
        return entry.task if entry else "classification"

    def sources(
        self, names: list[str], dry_run: bool, tell: Callable[[str], None]
    ) -> dict[str, Source]:
        """Those that are present, after any downloads."""
        request = self.request
        found = {
            name: source
            for name in names
            if (source := self._located.get(name) or datasets.find(name, request.data_dir))
        }
        if not (request.available or dry_run):
            found |= _completed(names, found, tell)
        pool = own.checked(request.unlabelled) if request.unlabelled else None
        if pool and pool.is_dir():
            raise UsageError(f"{pool} is a folder; give --unlabelled one file")
        return {name: replace(source, pool=pool) for name, source in found.items()}


def missing_message(names: list[str]) -> str:
    by_advice: dict[str, list[str]] = {}
    for name in names:
        by_advice.setdefault(datasets.how_to_get(name), []).append(name)
    return "\n".join(
        f"Missing: {', '.join(sets)}\n  {advice}" for advice, sets in by_advice.items()
    )


def _completed(
    names: list[str], present: dict[str, Source], tell: Callable[[str], None]
) -> dict[str, Source]:
    found = dict(present)
    problems = [
        f"{name} is incomplete: {one.partial}" for name, one in found.items() if one.partial
    ]
    for name in names:
        if name not in found and datasets.downloadable(name) and not problems:
            tell(f"Downloading {name}")
            try:
                found[name] = datasets.download(name)
            except DataError as error:
                # The others would most likely wait for the same dead server.
                problems.append(str(error))
    if missing := [name for name in names if name not in found]:
        problems.append(missing_message(missing))
    if problems:
        advice = ["Add --available to run on what is there."] if found else []
        raise DataError("\n".join(problems + advice))
    return found


def refuse_leaks(origin: Data, targets: list[Data]) -> None:
    """Several archive sets are cut from one recording, such as GunPoint's three variants."""
    source = origin.load()
    for target in targets:
        if target.hash != origin.hash and (found := leak(source, target.load())):
            raise UsageError(f"{found}; pretrain on another set, or leave that one out")
