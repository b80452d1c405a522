"""The calls to Label Studio's API that handing over and taking back need."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from itertools import count
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit
from xml.etree.ElementTree import ParseError, SubElement, tostring

import msgspec
import urllib3
from defusedxml.ElementTree import fromstring
from msgspec import Struct

from trackwatch.formats.rows import printable
from trackwatch.labelling.requests.layout import INSTRUCTION, studio_config
from trackwatch.model.request_settings import LabelStudio

T = TypeVar("T")

PAGE = 100
MODEL = "tracker"
ACCESS_SECONDS = 60  # an access token lives for five minutes
TIMEOUT = urllib3.Timeout(connect=10, read=60)


class StudioError(Exception):
    """Label Studio cannot be used at present. The text says why."""


class StudioRefusal(StudioError):
    """It works, but turned one call down."""


class Project(Struct):
    id: int
    title: str | None = None
    label_config: str | None = None


class ListedTask(Struct):
    id: int
    data: dict[str, Any]
    updated_at: str


class _Projects(Struct):
    results: list[Project]


class _Tasks(Struct):
    total: int
    tasks: list[ListedTask]


class _Imported(Struct):
    file_upload_ids: list[int] = []
    task_ids: list[int] = []


class _Upload(Struct):
    file: str


class _Access(Struct):
    access: str


class StudioClient:
    def __init__(self, settings: LabelStudio) -> None:
        self._settings, self.url = settings, settings.url.rstrip("/")
        self._pool = urllib3.PoolManager(timeout=TIMEOUT, retries=False)
        self._access, self._access_until = "", 0.0

    def find_project(self) -> Project | None:
        title = self._settings.project
        query = urlencode({"title": title, "page_size": PAGE, "include": "id,title,label_config"})
        found = self._call("GET", f"projects/?{query}", _Projects).results
        return min((p for p in found if p.title == title), key=lambda p: p.id, default=None)

    def make_project(self, classes: list[str]) -> Project:
        project = {
            "title": self._settings.project,
            "description": "Clips that trackwatch chose. Submitted tasks go back by themselves.",
            "label_config": studio_config(classes),
            "expert_instruction": INSTRUCTION,
            "model_version": MODEL,  # the editor starts from the predictions of this version only
        }
        return self._call("POST", "projects/", Project, json=project)

    def offer_classes(self, project: Project, classes: list[str]) -> None:
        """Add the labels that the project lacks, keeping what people changed in its interface."""
        try:
            view = fromstring(project.label_config or "")
        except (ParseError, ValueError):
            view = None
        if view is None or (labels := view.find(".//Labels[@name='class']")) is None:
            raise StudioError(
                f"the project {project.title!r} in Label Studio is not one that trackwatch made; "
                "give `project` under [label_studio] another name"
            )
        known = {label.get("value") for label in labels}
        if lacking := [name for name in classes if name not in known]:
            for name in lacking:
                SubElement(labels, "Label", value=name)
            change = {"label_config": tostring(view, "unicode")}
            self._call("PATCH", f"projects/{project.id}/", Project, json=change)
            project.label_config = change["label_config"]

    def add_task(
        self,
        project: Project,
        video: tuple[str, bytes],
        data: dict[str, Any],
        regions: list[dict[str, Any]],
    ) -> int:
        """The video goes first and alone, so that no task is ever there without its data."""
        path = f"projects/{project.id}/import"
        file = {"file": (*video, "video/mp4")}
        sent = self._call("POST", f"{path}?commit_to_project=false", _Imported, fields=file)
        stored = self._call("GET", f"import/file-upload/{sent.file_upload_ids[0]}", _Upload).file
        task: dict[str, Any] = {
            "data": {"video": f"{urlsplit(self.url).path}/data/{stored}", **data}
        }
        if regions:
            task["predictions"] = [{"model_version": MODEL, "result": regions}]
        made = self._call("POST", f"{path}?return_task_ids=true", _Imported, json=[task])
        return made.task_ids[0]

    def tasks(self, project: Project) -> Iterator[tuple[int, list[ListedTask]]]:
        """The number of tasks and a page of them, the last changed first."""
        query = {
            "project": project.id,
            "page_size": PAGE,
            "fields": "task_only",
            "include": "id,data,updated_at",
            "query": '{"ordering": ["-tasks:updated_at"]}',
        }
        for page in count(1):
            listed = self._call("GET", f"tasks/?{urlencode(query)}&page={page}", _Tasks)
            yield listed.total, listed.tasks
            if page * PAGE >= listed.total:
                return

    def task(self, task: int) -> dict[str, Any]:
        """With its annotations, as an export has it."""
        return self._call("GET", f"tasks/{task}/", dict[str, Any])

    def delete_task(self, task: int) -> None:
        self._send("DELETE", f"tasks/{task}/", {"Authorization": self._authorization()})

    def _call(self, method: str, path: str, kind: type[T], **body: Any) -> T:
        answer = self._send(method, path, {"Authorization": self._authorization()}, **body)
        return self._decoded(answer, kind)

    def _authorization(self) -> str:
        """A legacy token goes as it is. A personal access token, a JWT, buys short-lived ones."""
        token = self._token()
        if token.count(".") != 2:
            return f"Token {token}"
        if time.monotonic() > self._access_until:
            try:
                answer = self._send("POST", "token/refresh/", {}, json={"refresh": token})
            except StudioRefusal as error:
                raise StudioError(str(error)) from None
            self._access = self._decoded(answer, _Access).access
            self._access_until = time.monotonic() + ACCESS_SECONDS
        return f"Bearer {self._access}"

    def _token(self) -> str:
        """Read each time, so that a new token needs no restart."""
        file = self._settings.token_file
        try:
            token = (file.read_text("utf-8-sig") if file else self._settings.token or "").strip()
        except (OSError, ValueError) as error:
            raise StudioError(f"cannot read label_studio.token_file: {error}") from None
        if not re.fullmatch("[!-~]+", token):
            raise StudioError("Label Studio's token is empty, or has spaces or other text in it")
        return token

    def _send(self, method: str, path: str, headers: dict[str, str], **body: Any) -> bytes:
        try:
            response = self._pool.request(method, f"{self.url}/api/{path}", headers=headers, **body)
        except urllib3.exceptions.HTTPError as error:
            cause = error.__cause__ or error
            raise StudioError(f"Label Studio does not answer at {self.url}: {cause}") from None
        if response.status < 300:
            return response.data
        if response.status == 401:
            self._access_until = 0
            raise StudioError(f"Label Studio refuses the token: {_detail(response.data)}")
        detail = response.get_redirect_location() or _detail(response.data)
        call = f"{method} {self.url}/api/{path.partition('?')[0]}"
        failure = StudioRefusal if 400 <= response.status < 500 else StudioError
        raise failure(f"Label Studio answers {response.status} to {call}: {detail}")

    def _decoded(self, answer: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(answer, type=kind)
        except msgspec.DecodeError as error:
            raise StudioError(f"{self.url} does not answer as Label Studio does: {error}") from None


def _detail(answer: bytes) -> str:
    """Its explanation, without the traceback that it may add."""
    try:
        fields = msgspec.json.decode(answer, type=dict[str, Any])
    except msgspec.DecodeError:
        return "no explanation"
    return printable(str(fields.get("validation_errors") or fields.get("detail"))[:300])
