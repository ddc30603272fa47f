"""A twin's camera before an even light, which writes the frames that a sensor is measured from."""

import cv2
import numpy as np

from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.twin.rendering.imager import NirImager
from eyeshine.twin.rendering.sensors import electrons_per_exposure

EFFICIENCY = 0.4


class LightBox:
    def __init__(self, bits=12, size_px=(160, 120), seed=0, **sensor):
        keys = {"band": "nir", "width_px": size_px[0], "height_px": size_px[1], "fov_deg": 40, "bits": bits}
        self.camera = RigCamera.model_validate(keys | {"sensor": {"quantum_efficiency": EFFICIENCY} | sensor})
        self.spec, self.shape = self.camera.sensor, size_px[::-1]
        self._imager = NirImager(self.camera, 850, self.camera.geometry, np.random.default_rng(seed))

    def frame(self, electrons, exposure_s=0.01):
        """`electrons` is what a pixel in the middle collects; a number, or an image."""
        exposure = np.broadcast_to(electrons, self.shape) / electrons_per_exposure(self.spec, 850)
        return self._imager.read(exposure.astype(np.float32), exposure_s)

    def levels(self, electrons, exposure_s=0.01):
        return self.frame(electrons, exposure_s) >> (16 - self.camera.bits) % 8

    def write_folders(
        self, folder, shares=(0.15, 0.35, 0.6, 3), count=4, dark_ms=(10,), light=None, stored=None
    ):
        """`light` gives each lit frame's factor, and `stored` what is saved of each frame."""
        series = {f"dark-{ms}ms": (0, ms) for ms in dark_ms}
        series |= {f"lit{number}-10ms": (share, 10) for number, share in enumerate(shares)}
        for name, (share, ms) in series.items():
            (folder / name).mkdir(parents=True)
            for number in range(count):
                electrons = share * self.spec.full_well_e * (light(number) if light else 1)
                frame = self.frame(electrons, ms / 1000)
                cv2.imwrite(str(folder / name / f"{number}.png"), stored(frame) if stored else frame)
        return folder

    def write_descriptor(self, path, steps=25, most_share=1.15, one_exposure=False, suffix="png"):
        (path.parent / "flat images").mkdir()
        lines = ["# a comment", "v 3.1", f"n {self.camera.bits} {self.shape[1]} {self.shape[0]}"]
        shares = [(share, 2) for share in np.linspace(0, most_share, steps + 1)[1:]] + [(0.4, 12)]
        for share, count in shares:
            exposure_ns, lit_e = 1e7 if one_exposure else round(share * 2e7), share * self.spec.full_well_e
            series = {f"b {exposure_ns} {lit_e / EFFICIENCY:.1f}": lit_e, f"d {exposure_ns}": 0}
            for line, electrons in series.items():
                if f"{line} #{count}" in lines:
                    continue
                lines.append(f"{line} #{count}")
                for _ in range(count):
                    lines.append(f"i flat images/{len(lines)}.{suffix}")
                    self._save(path.parent / lines[-1][2:], self.levels(electrons, exposure_ns * 1e-9))
        path.write_text("\n".join(lines))
        return path

    def _save(self, path, levels):
        if path.suffix == ".pgm":  # with the camera's own largest value, as its maker's software writes it
            header = f"P5 {self.shape[1]} {self.shape[0]} {2**self.camera.bits - 1}\n"
            path.write_bytes(header.encode() + levels.astype(">u2").tobytes())
        else:
            cv2.imwrite(str(path), levels)
