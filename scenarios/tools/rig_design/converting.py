"""A preset or any rig file as a whole version 2 file."""

from pathlib import Path

from eyeshine.hardware.rig.keys import keys_of, tidied
from eyeshine.hardware.rig.reading import PRESETS, read_rig, rig_path
from eyeshine.hardware.support.documents import as_yaml
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import write_text


def convert(reference: Path, out: Path | None) -> str:
    rig = read_rig(reference)
    if (path := rig_path(reference)) in PRESETS.values():
        text = path.read_text(encoding="utf-8")  # with its comments
    else:
        keys = {"format_version": 2} | tidied(keys_of(rig))
        # Version 1 could try other lenses in the twin alone. Real cameras must not be taken to have them.
        if tidied(keys_of(read_rig(reference, simulated=False)))["cameras"] != keys["cameras"]:
            keys["geometry"] = "assumed"
        for name, camera in rig.cameras.items():
            own, usual = keys["cameras"][name], camera.model_copy(update={"bits": None})
            if camera.bit_depth == usual.bit_depth:
                own.pop("bits", None)
        text = as_yaml(keys)
    if out:
        if out.exists():
            raise InputError(f"{out}: already exists; nothing was overwritten")
        write_text(out, text)
    return text
