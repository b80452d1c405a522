"""JSON and XML, parsed within the limits and with line numbers for errors."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl, Locator

import defusedxml.sax
import numpy as np

from trackwatch.formats.limits import MAX_BOXES, MAX_DEPTH, at_most
from trackwatch.model.errors import InputError

LINE = " line"  # the attribute that holds an element's line; no XML name has a space

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_DECLARATION = re.compile(r"<\?xml\s[^<>]*>")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_BETWEEN = re.compile(r"[\s\ufeff\x1a]*")


def json_values(text: str) -> Iterator[tuple[int, object]]:
    """Each value in the text with the line it starts on: one for JSON, many for JSON lines."""
    _check_depth(text)
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            if _SURROGATE.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise InputError(f"line {line}: a text has half of a \\u escape pair") from None
        except json.JSONDecodeError as error:
            where = error.lineno if text[error.pos :].strip() else text.rstrip().count("\n") + 1
            raise InputError(f"line {where}: not valid JSON: {error.msg.lower()}") from None
        except ValueError:
            raise InputError(f"line {line}: a number has thousands of digits") from None
        yield line, value


def _check_depth(text: str) -> None:
    steps = _STRING.sub("", text).encode().translate(_STEPS, _NOT_BRACKETS)
    at_most(8 * MAX_BOXES, len(steps), "brackets")
    depths = np.frombuffer(steps, np.int8).cumsum(dtype=np.int32)
    at_most(MAX_DEPTH, int(depths.max(initial=0)), "levels of nesting")


def xml_root(text: str) -> Element:
    builder = _Builder()
    # The declaration goes, since it names an encoding that an editor may have changed.
    data = _DECLARATION.sub("", text, count=1).encode()
    try:
        defusedxml.sax.parseString(data, builder, forbid_dtd=True)
    except SAXParseException as error:
        cause = error.getMessage()
        raise InputError(f"line {error.getLineNumber()}: not valid XML: {cause}") from None
    except defusedxml.DefusedXmlException:
        raise InputError("XML with a DOCTYPE is refused, because it can define entities") from None
    return builder.tree.close()


class _Builder(ContentHandler):
    def __init__(self) -> None:
        super().__init__()
        self.tree = TreeBuilder()
        self.depth = self.count = 0

    def setDocumentLocator(self, locator: Locator) -> None:
        self.locator = locator

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self.depth += 1
        self.count += 1
        at_most(MAX_DEPTH, self.depth, "levels of nesting")
        at_most(MAX_BOXES, self.count, "elements or more")
        self.tree.start(name, {**attrs, LINE: f"line {self.locator.getLineNumber()}"})

    def endElement(self, name: str) -> None:
        self.depth -= 1
        self.tree.end(name)

    def characters(self, content: str) -> None:
        self.tree.data(content)
