"""A pipeline of one's own: pose from the thermal frame alone, by PnP on the mean head.

eyeshine validate quick --pipeline examples.own_pipeline:ThermalOnly --out out/own
"""

from eyeshine import Calibration, Capture, Face, Frame, Registration
from eyeshine.pipeline.fused.detector import propose_faces
from eyeshine.pipeline.fused.faces import faces_among
from eyeshine.pipeline.reference import reference_head


class ThermalOnly:
    def __init__(self, calibration: Calibration) -> None:
        self._camera = calibration.thermal

    def register(self, capture: Capture) -> Registration:
        image, faces = capture.thermal.pixels, []
        for start, marks in faces_among("thermal", self._camera, image, propose_faces("thermal", image)):
            faces.append(Face(start.pose(), dict(zip(reference_head().names, marks.points_px, strict=True))))
        return Registration(faces)

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        """Optional. Without it, the rig flashes for anything warm or moving."""
        return False
