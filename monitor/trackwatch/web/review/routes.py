"""The addresses. All pages are at the top level and link relatively, so a path prefix works."""

from __future__ import annotations

from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from trackwatch.service.health import Health
from trackwatch.web.fleet import Fleet
from trackwatch.web.review import views
from trackwatch.web.review.judging import Judging
from trackwatch.web.review.media import Media
from trackwatch.web.review.pages import Content, Pages


def routes(fleet: Fleet, health: Health) -> list[BaseRoute]:
    pages, media, judging = Pages(fleet, health), Media(fleet), Judging(fleet)
    return [
        *_page("/", "fleet", pages.fleet),
        *_page("/camera", "camera", pages.camera),
        *_page("/switch", "switch", pages.switch),
        Route("/api/verdict", judging.decide, methods=["PUT"]),
        Route("/verdicts.csv", judging.download),
        Route("/switch.mp4", media.video),
        Route("/switch.jpg", media.thumbnail),
        # The rest serves the pages themselves, and is no promise.
        Route("/player.json", media.player),
        Route("/cache/{name}", media.cached),
        Mount("/static", StaticFiles(directory=views.STATIC)),
    ]


def _page(path: str, name: str, content: Callable[[Request], Content]) -> list[Route]:
    def html(request: Request) -> Response:
        data, extras = content(request)
        return views.page(request, name, data | extras)

    def json(request: Request) -> Response:
        return views.json(content(request).data)

    return [Route(path, html), Route(f"/api/{name}", json)]
