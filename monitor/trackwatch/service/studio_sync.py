"""Keeps a Label Studio project in step with the requests, by looking at both afresh each time.

Nothing depends on an earlier round having finished, so an outage or a restart loses nothing.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from trackwatch.formats import Task, studio_tasks
from trackwatch.labelling.requests.layout import VIDEO
from trackwatch.labelling.requests.prelabels import as_regions
from trackwatch.labelling.requests.studio_client import (
    ListedTask,
    Project,
    StudioClient,
    StudioRefusal,
)
from trackwatch.model.errors import InputError
from trackwatch.model.requests import LabelRequest
from trackwatch.service.request_folders import Folders
from trackwatch.store import requests
from trackwatch.store.catalog import Catalog
from trackwatch.store.requests import StudioTask

log = logging.getLogger(__name__)


class StudioSync:
    """`take` imports a submitted task, and notes on its request why not if it cannot."""

    def __init__(
        self,
        client: StudioClient,
        folders: Folders,
        take: Callable[[Catalog, LabelRequest, Task], object],
    ) -> None:
        self._client, self._folders, self._take = client, folders, take
        self._listed: dict[int, ListedTask] = {}  # the project's tasks
        self._looked_at: dict[int, str] = {}  # the `updated_at` that each had then

    def run(self, catalog: Catalog) -> None:
        """Raises StudioError if Label Studio cannot be used."""
        project = self._client.find_project()
        if not self._list(project):
            return
        # If a task was copied, the first counts.
        in_order = sorted(self._listed.values(), key=lambda task: -task.id)
        tasks = {str(task.data.get("request")): task for task in in_order}
        known = requests.studio_tasks(catalog)
        for id_ in known.keys() - tasks.keys():
            self._task_deleted(catalog, id_)
        for id_, task in tasks.items():
            if self._looked_at.get(task.id) != task.updated_at:
                self._look_at(catalog, id_, task, known.get(id_, StudioTask()))
                self._looked_at[task.id] = task.updated_at
        waiting = {request.id: request for request in requests.still_open(catalog)}
        for request in waiting.values():
            if request.id not in tasks and self._folders.has_pictures(request):
                project = self._hand_over(catalog, project, request)
        for id_, task in tasks.items():
            if id_ not in waiting and known.get(id_) == StudioTask(task.id, None):
                self._withdraw(catalog, id_, task)

    def _list(self, project: Project | None) -> bool:
        """Only the changed tasks are fetched, unless their number shows that some have gone."""
        fresh: dict[int, ListedTask] = {}
        total = 0
        for total, page in self._client.tasks(project) if project else ():
            fresh |= {task.id: task for task in page}
            caught_up = bool(page) and self._listed.get(page[-1].id) == page[-1]
            if caught_up and len(self._listed | fresh) == total:
                fresh = self._listed | fresh
                break
        # A task that moved to another page meanwhile must not be taken for deleted.
        if complete := len(fresh) == total:
            self._listed = fresh
        return complete

    def _task_deleted(self, catalog: Catalog, id_: str) -> None:
        request = requests.get(catalog, id_)
        sequel = {"open": ", so it gets a new one", "answered": "; its labels are kept"}
        if request and request.state in sequel:
            _report(catalog, id_, f"its task was deleted in Label Studio{sequel[request.state]}")
        requests.set_studio_task(catalog, id_, StudioTask())

    def _look_at(self, catalog: Catalog, id_: str, listed: ListedTask, known: StudioTask) -> None:
        if (request := requests.get(catalog, id_)) is None:
            return  # another monitor's, or somebody's own
        task = self._client.task(listed.id)
        annotations = task.get("annotations") or []
        newest = max(annotations, key=_precedence, default=None)
        version = newest and f"{newest['id']} {newest['updated_at']}"
        if version != known.annotation:
            if newest:
                self._take_back(catalog, request, task, newest)
            elif request.state == "answered":
                _report(
                    catalog, id_, "its annotation was deleted in Label Studio; its labels are kept"
                )
        requests.set_studio_task(catalog, id_, StudioTask(listed.id, version))

    def _take_back(
        self, catalog: Catalog, request: LabelRequest, task: dict[str, Any], annotation: Any
    ) -> None:
        for result in annotation.get("result") or []:
            # The editor adds this. Without it, a box that is left on would not last to the end.
            if isinstance(result, dict) and isinstance(value := result.get("value"), dict):
                value.setdefault("framesCount", request.frames)
        alone = {"id": task["id"], "data": task["data"], "annotations": [annotation]}
        try:
            (read,) = studio_tasks([alone], "Label Studio")
        except InputError as error:
            _report(catalog, request.id, str(error))
        else:
            self._take(catalog, request, read)

    def _hand_over(
        self, catalog: Catalog, project: Project | None, request: LabelRequest
    ) -> Project | None:
        tracks = requests.tracks(catalog, request.id)
        if tracks.points:
            requests.set_note(catalog, request.id, "Label Studio cannot label points on the ground")
            return project
        classes = self._folders.classes(tracks)
        project = project or self._client.make_project(classes)
        video = f"{request.id}.mp4", (self._folders.path(request) / VIDEO).read_bytes()
        taken = f"{datetime.fromtimestamp(request.start, UTC):%Y-%m-%d %H:%M:%S} UTC"
        data = {"request": request.id, "camera": request.camera, "time": taken}
        regions = as_regions(self._folders.prelabels(tracks)) if request.prelabel else []
        try:
            self._client.offer_classes(project, classes)
            task = self._client.add_task(project, video, data, regions)
        except StudioRefusal as error:  # such as a video that is too large: the others go on
            if str(error) != request.note:
                _report(catalog, request.id, str(error))
        else:
            requests.set_studio_task(catalog, request.id, StudioTask(task))
            if request.note.startswith("Label Studio answers"):
                requests.set_note(catalog, request.id, "")
        return project

    def _withdraw(self, catalog: Catalog, id_: str, listed: ListedTask) -> None:
        """Spare labellers a task that is no longer wanted, unless one has begun on it."""
        task = self._client.task(listed.id)
        if not (task.get("annotations") or task.get("drafts") or task.get("draft_exists")):
            self._client.delete_task(listed.id)
            requests.set_studio_task(catalog, id_, StudioTask())


def _precedence(annotation: dict[str, Any]) -> tuple[bool, datetime]:
    """The last one saved counts, and any submitted one counts before a skip."""
    return not annotation.get("was_cancelled"), datetime.fromisoformat(annotation["updated_at"])


def _report(catalog: Catalog, id_: str, note: str) -> None:
    log.warning("%s: %s", id_, note)
    requests.set_note(catalog, id_, note)
