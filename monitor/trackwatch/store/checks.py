"""What a message must satisfy beyond its types, wherever it comes in."""

from __future__ import annotations

import time

from trackwatch.client.messages import UNTRACKED, Id, Labels, Message
from trackwatch.metrics.screening import check_labels
from trackwatch.model.conversion import labels_from
from trackwatch.model.errors import InputError
from trackwatch.model.refusal import Reason, Refusal
from trackwatch.settings import Limits


class Checks:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    def name(self, name: Id) -> None:
        """A camera, run, clip, tracker, class or id."""
        if isinstance(name, str):
            if len(name) > self._limits.name_length:
                raise Refusal(
                    Reason.TOO_LARGE,
                    f"{name[:20]!r}… is longer than {self._limits.name_length} characters"
                    " (limits.name_length)",
                )
        elif name is not None and not -(2**63) <= name <= UNTRACKED:
            raise Refusal(Reason.INVALID, "an integer is past 64 bits; send it as a string")

    def new_camera(self, name: str, known: int) -> None:
        self.name(name)
        if known >= self._limits.cameras:
            reason = f"this monitor already has {known} cameras (limits.cameras)"
            raise Refusal(Reason.TOO_MANY_CAMERAS, reason)

    def message(self, message: Message, now: float) -> None:
        limits = self._limits
        if len(message.objects) > limits.objects:
            reason = (
                f"{len(message.objects)} objects in a frame; limits.objects is {limits.objects}"
            )
            raise Refusal(Reason.TOO_LARGE, reason)
        if message.time is not None and message.time > now + limits.future_days * 86400:
            raise Refusal(
                Reason.FUTURE,
                f"time {message.time} is more than {limits.future_days:g} days ahead"
                " (limits.future_days); it must be Unix seconds, not milliseconds",
            )

    def labels(self, message: Labels) -> None:
        self.message(message, time.time())
        if message.frame is None and message.time is None:
            raise Refusal(Reason.INVALID, "labels need a `frame` or a `time`")
        objects = message.objects
        ids = {item.id for item in objects}
        for name in (message.run, message.clip, *ids, *{item.class_ for item in objects}):
            self.name(name)
        if len({*map(str, ids)}) == len(objects) and all(item.box for item in objects):
            return  # the usual case, in which the slower check below has nothing to find
        try:
            check_labels(labels_from([(message.frame or 0, message.objects)]))
        except InputError as error:
            raise Refusal(Reason.INVALID, str(error)) from error
