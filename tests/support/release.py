"""The last release, installed from the git history, for tests and benchmarks against it."""

from tests.support.needs import tool


def python():
    """The Python of an environment that has the release installed."""
    return tool("release", "python")


def trackwatch():
    return tool("release", "trackwatch")
