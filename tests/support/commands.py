"""The command line, run in the test's own process."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from trackwatch.cli.app import run


class Done(NamedTuple):
    status: int
    out: str
    err: str


def run_command(*arguments):
    with (
        patch.object(sys, "argv", ["trackwatch", *map(str, arguments)]),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        pytest.raises(SystemExit) as exit_,
    ):
        run()
    return Done(exit_.value.code, out.getvalue(), err.getvalue())
