"""`trackwatch demo`: the whole product on simulated cameras."""

import math
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Annotated

import typer
from rich.text import Text

from trackwatch.cli.console import out, warn
from trackwatch.client.delivery import Delivery
from trackwatch.client.messages import DEFAULT_ENDPOINT
from trackwatch.demo import folder, monitor
from trackwatch.demo.board import Board
from trackwatch.demo.places import PLACES
from trackwatch.demo.show import BAD_MINUTES, UPGRADED, Show
from trackwatch.demo.tracker import GOOD, HASTY
from trackwatch.model.errors import InputError
from trackwatch.settings import DEFAULT_HTTP
from trackwatch_overlays import VideoError

_STORY = f"""\
{len(PLACES)} simulated cameras send tracks to a real monitor, and one frame a second
is labelled, late. {BAD_MINUTES} minutes ago the tracker on "{UPGRADED.name}" was upgraded
from {GOOD.name} to {HASTY.name}, which gives up too soon on people it cannot see.
"""
_KEY = "Scores are estimates in percent, for the newest minutes, with 95% intervals."


def command(
    seconds: Annotated[
        float, typer.Option(metavar="N", help="How long to stay live. 0 is until Ctrl-C.")
    ] = 60,
    listen: Annotated[
        str, typer.Option(metavar="ENDPOINT", help="Where the monitor takes tracks in.")
    ] = DEFAULT_ENDPOINT,
    http: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where it serves review pages and /metrics.")
    ] = DEFAULT_HTTP,
) -> None:
    """See trackwatch at work on simulated cameras. Needs no files.

    Starts a real monitor and streams to it: twelve minutes of past footage, in which one camera's
    tracker gets worse, and then live. Shows the scores, serves the review pages and leaves a video
    with the identity switches marked. All goes into ./trackwatch-demo, replacing the last demo's.

    To look around for as long as you like:

    `trackwatch demo --seconds 0`
    """
    if not seconds >= 0:
        raise InputError(f"--seconds must be 0 or more, not {seconds:g}")
    monitor.check_free(listen, http)
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), folder.claimed():
        out.print(_STORY)
        try:
            _run(seconds or math.inf, listen, http)
        except VideoError as error:
            raise InputError(str(error)) from None
    if folder.OVERLAY.exists():
        out.print("The monitor has stopped. What next:")
        _point("Watch the switches", str(folder.OVERLAY))
        _point("Reopen the pages", f"trackwatch serve --config {folder.SETTINGS}")
        _point("Score your files", "trackwatch evaluate LABELS TRACKS")


def _run(seconds: float, listen: str, http: str) -> None:
    with monitor.running(listen, http) as process:
        _point("Review pages", f"http://{http}/")
        _point("The changed camera", f"http://{http}/camera?name={UPGRADED.name}")
        _point("For Prometheus", f"http://{http}/metrics")
        out.print(f"\n{_KEY}")
        with closing(Delivery(listen, warn)) as delivery, ThreadPoolExecutor(2) as workers:
            try:
                with Board(http, out) as board:
                    show = Show(delivery, board, workers, lambda: monitor.check_alive(process))
                    show.past()
                    show.live(seconds)
                    show.finish()
            except KeyboardInterrupt:
                out.print("Stopping. Video that is being written is finished first.")


def _point(what: str, where: str) -> None:
    out.print(Text.assemble(f"  {what:<20}", (where, "bold")), soft_wrap=True)
