"""Read XML safely, and take required parts and numbers from its elements."""

import math
import re
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, parse

from fastscore.card.entries import tidy
from fastscore.card.numbers import WHOLE
from fastscore.errors import CardError

MAX_BYTES = 32 * 2**20
_ARRAY_ENTRY = re.compile(r'"((?:\\"|[^"])*)"|(\S+)')


def read_xml(path: Path) -> Element:
    """The document's root, without namespaces or extensions. No entity is resolved and nothing is fetched."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise CardError(f"it is larger than {MAX_BYTES >> 20} MB, the limit for a scorecard")
        root: Element = parse(path, forbid_dtd=True).getroot()
    except DefusedXmlException as error:
        raise CardError("it has a DOCTYPE, which PMML does not use and which is never read; remove it") from error
    except OSError as error:
        raise CardError(f"{error.strerror}; give the path of a PMML file") from error
    except (ParseError, LookupError, ValueError) as error:
        raise CardError(f"it is not XML ({error}); give a PMML file. Pickles are never opened") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [part for part in element if part.tag.rpartition("}")[2] != "Extension"]
    return root


def required(element: Element, attribute: str) -> str:
    if attribute not in element.attrib:
        raise CardError(f"<{element.tag}> lacks its {attribute}; add it")
    return element.attrib[attribute]


def first_child(element: Element) -> Element:
    if len(element) == 0:
        raise CardError(f"<{element.tag}> is empty; complete it")
    return element[0]


def number(text: str) -> int | float:
    """Whole numbers come back as integers, so that they stay exact and read well."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise CardError(f"{text!r} stands where a finite number is needed; correct it")
    if WHOLE.fullmatch(text.strip()):
        return int(text)
    return tidy(value)


def is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1")


def array_entries(array: Element) -> list[str]:
    """Blanks separate entries; double quotes hold one together, and a backslash escapes a quote."""
    return [bare or quoted.replace('\\"', '"') for quoted, bare in _ARRAY_ENTRY.findall(array.text or "")]


def unsupported(what: str) -> CardError:
    return CardError(f"a card cannot keep {what}; remove it from the model, or compute it before scoring")
