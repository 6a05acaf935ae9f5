"""Set Earlybell up in .venv and run it. This needs only Python 3.11 or later.

python run.py demo             or any other earlybell command
python run.py test [OPTIONS]   the tests; options go to pytest
python run.py lint             ruff, mypy and import-linter
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LINTERS = [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]]


def run(program: str, *arguments: str, folder: "Path | None" = None) -> None:
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=folder):
        sys.exit(status)


def set_up(extras: str) -> None:
    """Installs again only when the project's requirements have changed."""
    stamp = ENVIRONMENT / f"installed{extras}"
    requirements = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == requirements:
        return
    print(f"Setting up in {ENVIRONMENT}. This takes a minute, once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    run("python", "-m", "pip", "install", "--quiet", "--editable", f".{extras}", folder=ROOT)
    stamp.write_bytes(requirements)


def main(command: str = "--help", *arguments: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is what older Pythons meet first)
        sys.exit("Earlybell needs Python 3.11 or later.")
    set_up("[dev]" if command in ("test", "lint") else "")
    if command == "test":
        run("pytest", *arguments, folder=ROOT)
    elif command == "lint":
        for linter in LINTERS:
            run(*linter, folder=ROOT)
    else:
        run("earlybell", command, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
