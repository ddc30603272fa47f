"""The shards of a rendered recording, joined."""

from collections.abc import Sequence
from pathlib import Path

from eyeshine.hardware.formats.recording import Manifest, Recording, RecordingWriter
from eyeshine.hardware.support.documents import read_limited
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.tools.datasets.coco import write_coco

MAX_FILE_BYTES = 2_000_000_000


def merge_datasets(folders: Sequence[Path], out: Path) -> int:
    """The shards stay as they are. Returns how many captures the new recording holds."""
    manifests = {folder: Manifest.read(folder) for folder in folders}
    first, parts = manifests[folders[0]], dict[int, Path]()
    for folder, manifest in manifests.items():
        if not manifest.shard or not first.shard:
            raise InputError(f"{folder}: is a recording that `eyeshine render --shard` did not write")
        if manifest.twin_version != first.twin_version:
            raise InputError(f"{folder}: was rendered by another twin than {folders[0]}; render them again")
        if (manifest.shard.whole, manifest.shard.parts) != (first.shard.whole, first.shard.parts):
            raise InputError(f"{folder}: is from another scenario, options, code or files than {folders[0]}")
        parts[manifest.shard.part], count = folder, first.shard.parts
    if lacking := [str(part) for part in range(1, count + 1) if part not in parts]:
        raise InputError(f"shard {', '.join(lacking)} of {count} is missing")
    shards = [Recording(folder) for folder in parts.values() if manifests[folder].captures != 0]
    settings = first.model_dump(include={"accept_without_liveness", "is_rendered", "twin_version"})
    writer = RecordingWriter(out, shards[0].calibration, private=False, **settings)
    for number, folder in sorted(each for shard in shards for each in shard.capture_folders.items()):
        writer.add_files(
            number, {path.name: read_limited(path, MAX_FILE_BYTES) for path in folder.glob("[!.]*")}
        )
    if any(shards[0].folder.glob("truth_coco_*.json")):
        write_coco(out)
    writer.finish()
    return len(writer)
