"""The folders of open requests, kept in the data folder: a recorder may soon delete its video."""

from __future__ import annotations

import shutil
import threading
import time
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from trackwatch.labelling.requests.layout import VIDEO, write_pictures, write_texts
from trackwatch.labelling.requests.making import require
from trackwatch.labelling.requests.prelabels import prelabels_of
from trackwatch.model.errors import InputError
from trackwatch.model.frames import Frames
from trackwatch.model.requests import LabelRequest
from trackwatch.model.stream import Stream
from trackwatch.settings import Settings
from trackwatch.store import requests
from trackwatch.store.catalog import Catalog
from trackwatch_overlays import VideoError

RECORDER_DELAY = 3600  # seconds for which video may be in a file that is still being written
NO_RECORDING = "no pictures, as its camera has no `recording` in the settings"


class Folders:
    """Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._root = settings, settings.data / "requests"
        self._lock = threading.Lock()

    def path(self, request: LabelRequest) -> Path:
        return self._root / request.id

    def has_pictures(self, request: LabelRequest) -> bool:
        return (self.path(request) / VIDEO).exists()

    def make(self, catalog: Catalog, id_: str, *, can_wait: bool = False) -> LabelRequest:
        """Make a request's folder, unless it is there with pictures. Returns the request anew.

        With `can_wait`, no folder is made that lacks pictures which may yet be recorded.
        """
        draft = self._root / "draft"
        with self._lock:
            if not self.has_pictures(request := require(catalog, id_)):
                try:
                    self._make(catalog, request, draft, can_wait)
                except (OSError, VideoError) as error:
                    raise InputError(f"the monitor cannot write its pictures: {error}") from error
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
            return require(catalog, id_)

    def keep_only(self, ids: Container[str], made_before: float) -> None:
        """Newer ones stay too, as someone may be downloading them."""
        with self._lock:
            for folder in self._root.glob("*"):
                if folder.name not in ids and folder.stat().st_mtime < made_before:
                    shutil.rmtree(folder)

    def classes(self, tracks: Frames) -> list[str]:
        """What a labeller can choose from."""
        renamed = self._settings.scoring.classes
        seen = sorted({renamed.get(name, name) for name in tracks.class_names} - {""})
        return list(self._settings.requests.classes) or seen or ["object"]

    def prelabels(self, tracks: Frames) -> Frames:
        return prelabels_of(tracks, self.classes(tracks), self._settings.scoring.classes)

    def _make(self, catalog: Catalog, request: LabelRequest, draft: Path, can_wait: bool) -> None:
        _empty(draft)
        tracks = requests.tracks(catalog, request.id)
        shown, notice = self._write_pictures(catalog, request, tracks, draft)
        lacking = len(tracks) - len(shown)
        # Pictures are numbered through, so none may drop out once somebody may have the folder.
        pictures = not lacking or (request.pictures is None and lacking <= len(tracks) / 2)
        recent = request.end > time.time() - RECORDER_DELAY
        if can_wait and recent and tracks.numbers[-1] not in shown.numbers:
            pictures = False
        note = notice or ""
        if lacking and note != NO_RECORDING:
            dropped = f"{lacking} of its {len(tracks)} frames have no picture and are left out"
            note = f"{dropped if pictures else 'no pictures'}: {notice}"
        requests.set_note(catalog, request.id, note.removesuffix("."))
        if can_wait and not pictures:
            return
        if not pictures:
            _empty(draft)
        frames = shown if pictures else tracks
        request = replace(request, pictures=pictures)
        write_texts(draft, request, frames, self.classes(frames), self.prelabels(frames))
        with catalog.transaction():
            requests.fix_frames(catalog, request.id, frames, pictures=pictures)
        shutil.rmtree(self.path(request), ignore_errors=True)
        draft.rename(self.path(request))

    def _write_pictures(
        self, catalog: Catalog, request: LabelRequest, tracks: Frames, folder: Path
    ) -> tuple[Frames, str | None]:
        """The frames that have one, and what there is to say about them."""
        if self._settings.camera(request.camera).recording is None:
            return Frames.empty(), NO_RECORDING
        if (run := catalog.run_named(Stream(request.camera), request.run)) is None:
            return Frames.empty(), "its tracks have expired"
        from trackwatch.recordings.seen import pictures_seen  # loads the video libraries

        seen = pictures_seen(catalog, self._settings, run, tracks)
        return write_pictures(folder, request.id, seen.images(), tracks), seen.notice


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
