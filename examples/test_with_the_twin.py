"""The `twin` fixture takes captures, with their truth."""

from examples.own_pipeline import ThermalOnly


def test_a_turned_head_is_found(twin):
    shot = twin(yaw_deg=30, distance_mm=900)
    (face,) = ThermalOnly(shot.calibration).register(shot.capture).faces
    assert face.rig_from_head.angle_to_deg(shot.truth.rig_from_head) < 12
