"""What a test needs from outside the project: skipped for a user, a failure in CI."""

import csv
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
TOOLS = Path(os.environ.get("TRACKWATCH_TOOLS", Path.home() / ".cache" / "trackwatch-tools"))


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def data(path=""):
    """A path under ../shared/data, the real sequences."""
    if not (DATA / path).exists():
        missing(f"needs the real sequences in ../shared/data/{path}")
    return DATA / path


def program(name):
    """The path of a system program."""
    return shutil.which(name) or missing(f"needs the program `{name}`")


def reference_rows():
    """The rows of trackeval.csv: one for each pair of labels and tracks."""
    with data("trackeval.csv").open() as file:
        return list(csv.DictReader(file))


def tool(name, program):
    """A program of a third-party tool in its own environment, as .ci/tools.d/NAME.sh makes it."""
    path = TOOLS / name / "bin" / program
    return path if path.exists() else missing(f"needs {name}: run .ci/tools.d/{name}.sh")
