"""Tells formats apart by their content."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath

from trackwatch.formats import coco, cvat, json_lines, kitti, label_studio, mot
from trackwatch.formats.documents import json_values, xml_root
from trackwatch.formats.files import (
    Members,
    folder_members,
    inside,
    read_bytes,
    text_of,
    zip_members,
)
from trackwatch.formats.reading import Reading, Side
from trackwatch.formats.rows import Rows, choose
from trackwatch.model.errors import InputError

_SUFFIXES = ".txt", ".csv", ".tsv", ".xml", ".json", ".jsonl"
_JSON = re.compile(r'(?m)^ *(\{\s*["}]|\[\s*[\[\]{])')  # a title may start with a bracket too
_BRACKETED = re.compile(r"(<[\w ]+>[,;|\t ]+){5}")  # MOTChallenge's header: <frame>, <id>, …


def read_rows(path: Path, side: Side, reading: Reading) -> Rows:
    if path.is_dir():
        return _from_members(folder_members(path), side, reading)
    data = read_bytes(path)
    if data.startswith((b"PK\3\4", b"PK\5\6")):
        return _from_members(zip_members(data), side, reading)
    names = path.with_name("labels.txt")
    beside = path.name == "gt.txt" and names.is_file()
    return _from_data(data, side, reading, read_bytes(names) if beside else b"")


def _from_members(members: Members, side: Side, reading: Reading) -> Rows:
    """A folder or a zip."""
    if PurePosixPath("xl/workbook.xml") in members:
        raise InputError("is an Excel workbook; save it as CSV")
    exports = [path for path in members if path.name in ("gt.txt", "annotations.xml")]
    if not exports and any(kitti.NAME.fullmatch(path.name) for path in members):
        _expect("tracks", side, "a DeepStream KITTI folder")
        return kitti.read(members, reading)
    paths = exports or [path for path in members if path.suffix.lower() in _SUFFIXES]
    if not paths:
        raise InputError("holds no gt.txt, annotations.xml or other file that trackwatch reads")
    chosen, path = choose({str(path): path for path in paths}, "files", reading)
    with inside(path):
        names = members.get(path.with_name("labels.txt")) if path.name == "gt.txt" else None
        rows = _from_data(members[path](), side, reading, names() if names else b"")
    return replace(rows, chosen=(chosen, *rows.chosen))


def _from_data(data: bytes, side: Side, reading: Reading, class_names: bytes) -> Rows:
    text = text_of(data)
    start = text[:4000].lstrip()
    if "\0" in start:
        raise InputError("is not text; trackwatch reads text, XML, JSON and zip files")
    if start.startswith("<") and not _BRACKETED.match(start):
        _expect("labels", side, "XML")
        return cvat.read(xml_root(text), reading)
    if _JSON.search(start):
        return _from_json(text, side, reading)
    if kitti.looks_like_row(start.partition("\n")[0]):
        raise InputError("is one frame of a DeepStream KITTI dump; give the folder that holds them")
    names = [name.strip() for name in text_of(class_names).strip().splitlines()]
    if any(len(re.findall("[0-9]+", name)) >= 6 for name in names):
        names = []  # a labels.txt that holds boxes is not CVAT's list of classes
    return mot.read(text, side, reading.rules, names)


def _from_json(text: str, side: Side, reading: Reading) -> Rows:
    rest = json_values(text)
    first = next(rest)
    line, document = first
    values = chain([first], rest)
    if isinstance(document, list) and document and isinstance(document[0], list):
        values = chain(((line, frame) for frame in document), rest)  # JSON lines as one array
        document = document[0]
    item = document[0] if isinstance(document, list) and document else document
    if isinstance(item, dict) and ("@timestamp" in item or {"type", "objects"} <= item.keys()):
        return json_lines.read_messages(values, side, reading)
    if isinstance(item, dict) and "images" in item:
        _expect("labels", side, "COCO")
        if more := next(rest, None):
            raise InputError(f"line {more[0]}: more JSON follows the COCO document")
        return coco.read(item, reading)
    if isinstance(item, dict) and label_studio.recognises(item):
        _expect("labels", side, "a Label Studio export")
        tasks = [value if isinstance(value, list) else [value] for _, value in values]
        return label_studio.read(list(chain.from_iterable(tasks)), reading)
    if document == [] and side == "labels":
        raise InputError("no labelled frames")
    if document == [] or (isinstance(document, list) and isinstance(item, dict) and "box" in item):
        _expect("tracks", side, "Ultralytics output")
        return json_lines.read_ultralytics(values)
    raise InputError(
        f"line {line}: is JSON, but not from Label Studio, COCO video or Ultralytics, "
        "and not a message with `type` and `objects`"
    )


def _expect(holds: Side, side: Side, what: str) -> None:
    if holds != side:
        raise InputError(
            f"is {what}, which is read as {holds}, not as {side}; "
            "labels come first on the command line"
        )
