"""Build the environment of the rivals that need an older Python: `python -m benchmarks.rivals`."""

import argparse
import subprocess
import sysconfig
from importlib.metadata import distributions
from pathlib import Path

VERSION = "3.14"
FOLDER = Path(__file__).parents[1] / ".venv" / "rivals"

_PATHS = sysconfig.get_paths("venv", {"base": FOLDER, "py_version_short": VERSION})
PYTHON = Path(_PATHS["scripts"], "python")
PACKAGES = Path(_PATHS["purelib"])


def versions(*folders: str | Path) -> dict[str, str]:
    """The version of each distribution that is installed in these folders."""
    installed = distributions(path=[str(folder) for folder in reversed(folders)])
    return {each.name.lower().replace("_", "-"): each.version for each in installed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=f"python{VERSION}", help=f"a Python {VERSION}")
    python, requirements = parser.parse_args().python, Path(__file__).with_suffix(".txt")
    subprocess.run([python, "-m", "venv", "--clear", FOLDER], check=True)
    if not PACKAGES.exists():
        parser.error(f"{python} is not Python {VERSION}")
    subprocess.run([PYTHON, "-E", "-m", "pip", "install", "-r", requirements], check=True)


if __name__ == "__main__":
    main()
