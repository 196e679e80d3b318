"""The command line. Commands import what they need, so `--help` answers at once."""

import sys
from collections.abc import Sequence

from .errors import UsageError, known
from .options import command_parsers


def _dispatch(arguments: list[str]) -> int:
    parsers = command_parsers()
    named = arguments and not arguments[0].startswith("-")
    command = known(arguments.pop(0), parsers, "command") if named else "run"
    options = parsers[command].parse_args(arguments)
    from . import commands

    return commands.COMMANDS[command](options)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 success, 1 a failed cell or check, 2 bad input, 130 interrupted."""
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        print("\nStopped. Run the same command to finish the remaining cells.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 0
    except OSError as error:
        advice = "Finished cells are kept: mend this and run the same command."
        print(f"error: {error}. {advice}", file=sys.stderr)
        return 2
    except Exception as error:
        from ..datasets import DataError

        if not isinstance(error, UsageError | DataError):
            raise
        print(f"error: {error}", file=sys.stderr)
        return 2
