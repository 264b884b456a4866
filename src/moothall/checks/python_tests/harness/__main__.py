"""Run `main` of the module that the first argument names, which starts one of the processes.

This file is run by its path, from a folder with a random name.
"""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    package = Path(__file__).resolve().parent
    sys.path.append(str(package.parent))
    importlib.import_module(f"{package.name}.{sys.argv[1]}").main()
