"""Run twinbench from this checkout: `python run_all.py --help`."""

import sys
from pathlib import Path
from types import ModuleType

# Workers run these lines too. The checkout is reachable as `twinbench` and by no other name, so
# a plug-in's `import datasets` finds Hugging Face's and not the folder beside this file.
checkout = Path(__file__).resolve().parent
sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != checkout]
sys.modules["twinbench"] = ModuleType("twinbench")
sys.modules["twinbench"].__path__ = [str(checkout)]

if __name__ == "__main__":
    from twinbench.benchmark.cli import main

    sys.exit(main())
