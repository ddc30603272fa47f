"""Remakes the README's moving picture from `run --video`: `python -m benchmarks.moving_picture`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import av
import numpy as np
from PIL import Image

from eyeshine.hardware.support.files import atomically

SCENARIO, PICTURE = Path(__file__).with_suffix(".yaml"), Path(__file__).parents[1] / "docs/twin.webp"
ROWS = np.r_[0:444, 612:660]  # the frames and the first lines of text, without the empty band between them
WIDTH_PX, INTERVAL_MS, QUALITY = 960, 100, 70


def write_picture(video: Path) -> None:
    with av.open(video) as container:
        frames = [frame.to_ndarray(format="rgb24")[ROWS] for frame in container.decode(video=0)]
    size_px = WIDTH_PX, len(ROWS) * WIDTH_PX // frames[0].shape[1]
    first, *rest = (Image.fromarray(frame).resize(size_px, Image.Resampling.LANCZOS) for frame in frames)
    with atomically(PICTURE) as draft:
        first.save(draft, "WEBP", save_all=True, append_images=rest, duration=INTERVAL_MS, quality=QUALITY)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        video, program = Path(folder) / "found.mp4", Path(sys.executable).with_name("eyeshine")
        subprocess.run(
            [program, "run", "--backend", "twin", "--scenario", SCENARIO, "--video", video], check=True
        )
        write_picture(video)


if __name__ == "__main__":
    main()
