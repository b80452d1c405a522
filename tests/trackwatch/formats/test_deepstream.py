import json

import pytest

from trackwatch.client.messages import Track, Tracks
from trackwatch.formats.deepstream import tracks_message
from trackwatch.formats.times import parse_time
from trackwatch.model.errors import InputError


def payload(*objects, **fields):
    usual = {"version": "4.0", "id": "17", "@timestamp": "1970-01-01T00:01:00.250Z"}
    return json.dumps(usual | {"sensorId": "gate", "objects": objects} | fields).encode()


def test_a_minimal_payload():
    sent = payload(
        f"{2**63 + 1}|10|20.5|30|40|Vehicle|#|sedan|blue|CA 444|0.8",
        "0|1|2|3|4|Person|#|male|45",
        "7|1|2|3|4|",
    )
    objects = [
        Track(2**63 + 1, (10, 20.5, 30, 40), 0.8, "Vehicle"),
        Track(0, (1, 2, 3, 4), None, "Person"),
        Track(7, (1, 2, 3, 4)),
    ]
    assert tracks_message(sent + b"\0", None) == Tracks("gate", 17, objects, time=60.25)
    assert tracks_message(sent, "yard").camera == "yard"


@pytest.mark.parametrize(
    ("sent", "error"),
    [
        (payload(sensorId=""), "name the camera"),
        (payload("1|nan|2|3|4|car"), "finite numbers"),
        (payload("1|2|3"), "is not id|left"),
        (payload(id="first"), r"\$\.id"),
        (b'{"messageid": "a", "object": {}}', "full payload"),
        (b"\xff", "not a minimal DeepStream payload"),
    ],
)
def test_refusals(sent, error):
    with pytest.raises(InputError, match=error):
        tracks_message(sent, None)


@pytest.mark.parametrize(
    "text",
    ["1772375400", "2026-03-01T14:30:00Z", "2026-03-01 15:30+01:00", " 2026/03/01 14:30:00 utc"],
)
def test_spellings_of_a_time(text):
    assert parse_time(text) == 1772375400


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("2026-03-01 14:30", "no time zone"),
        ("01/03/2026 14:30Z", "not a time"),
        ("1772375400000", "milliseconds"),
        ("nan", "not a time"),
    ],
)
def test_an_ambiguous_time_is_refused(text, error):
    with pytest.raises(InputError, match=error):
        parse_time(text)
