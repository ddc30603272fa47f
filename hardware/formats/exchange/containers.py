"""Opens the kinds of file that calibrations come in, as plain keys and values."""

import io
import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from eyeshine.hardware.support.documents import MAX_BYTES, Document, read_limited
from eyeshine.hardware.support.errors import InputError

MAX_ARCHIVE_BYTES = 50_000_000  # an archive may also hold every view's points, which are not read
# The headings in the ROS calibrator's ost.txt, and the keys that its YAML file has for them.
_OST_KEYS = {
    "width": "image_width",
    "height": "image_height",
    "camera matrix": "camera_matrix",
    "distortion": "distortion_coefficients",
    "rectification": "rectification_matrix",
    "projection": "projection_matrix",
}
# The same for the fields of a CameraInfo message.
_MESSAGE_KEYS = dict(zip(("width", "height", "k", "d", "r", "p"), _OST_KEYS.values(), strict=True))


def read_documents(path: Path, is_wanted: Callable[[str], bool]) -> list[Document]:
    """One document, or one for each camera of an ost.txt. Of an archive, only the wanted arrays are read."""
    if zipfile.is_zipfile(path):
        return [Document(str(path), _from_archive(path, is_wanted))]
    content = read_limited(path)
    text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), errors="replace").read()
    if text.lstrip().startswith("<"):
        return [Document(str(path), _from_xml(path, content))]
    if sections := re.split(r"(?im)^\s*\[image\]\s*$", text)[1:]:
        return [Document(str(path), _from_ost(section)) for section in sections]
    # OpenCV writes a directive and tags that are not valid YAML.
    text = re.sub(r"%YAML.1\.\d|!!opencv-(nd-)?matrix", "", text)
    if message := re.match(r"(?s)(.*?\bdistortion_model:.*?\n)---", text):  # the first of an echoed topic
        text = message[1]
    return [_with_file_keys(Document.parse(path, text.encode()))]


def _with_file_keys(document: Document) -> Document:
    """A CameraInfo message under the keys of a ROS calibration file. Any other document is left as it is."""
    fields = document.data if isinstance(document.data, dict) else {}
    lowered = {str(key).lower(): value for key, value in fields.items()}
    if not {"k", "p", "width", "distortion_model"} <= set(lowered):
        return document
    data = {_MESSAGE_KEYS.get(key, key): value for key, value in lowered.items()}
    if isinstance(header := data.get("header"), dict):
        data["camera_name"] = header.get("frame_id")
    return Document(document.source, data, document.content)


def _from_ost(section: str) -> dict[str, Any]:
    data: dict[str, str] = {}
    key = None
    for line in (" ".join(re.split("[#;]", line)[0].split()) for line in section.splitlines()):
        if line.startswith("["):
            data["camera_name"], key = line.strip("[]"), None
        elif line.lower() in _OST_KEYS:
            key = _OST_KEYS[line.lower()]
        elif key:
            data[key] = f"{data.get(key, '')} {line}"
    # The file names no model. The calibrator writes four terms only for a fisheye.
    terms = len(data.get("distortion_coefficients", "").split())
    return data | {"distortion_model": {4: "equidistant", 5: "plumb_bob"}.get(terms, "rational_polynomial")}


def _from_archive(path: Path, is_wanted: Callable[[str], bool]) -> dict[str, Any]:
    content, data = read_limited(path, MAX_ARCHIVE_BYTES), {}
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for entry in archive.infolist():
                if is_wanted(key := entry.filename.removesuffix(".npy")) and entry.file_size <= MAX_BYTES:
                    with archive.open(entry) as file:
                        data[key] = np.lib.format.read_array(file, allow_pickle=False).tolist()
    except Exception as error:  # zipfile, its decompressors and NumPy each fail in their own way
        raise InputError(f"{path}: not an archive of plain NumPy arrays: {error}") from error
    return data


def _from_xml(path: Path, content: bytes) -> dict[str, Any]:
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise InputError(f"{path}: declares XML entities, which OpenCV never writes")
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not valid XML: {error}") from error
    return {node.tag: (node.findtext("data") or node.text or "").strip().strip('"') for node in root}
