import pytest

from eyeshine.hardware.capturing.device_log import DeviceLog
from eyeshine.hardware.capturing.sequencer import FlashSequencer
from eyeshine.scenarios.tools.page.timeline import timeline_of
from eyeshine.twin.devices import twin_devices

RIG = {
    "cameras": {"cam": {"band": "nir", "width_px": 32, "height_px": 32, "fov_deg": 30, "exposure_s": 0.004}},
    "lights": {"lamp": {"at": "cam", "switching": "relay"}},
    "pattern": [{"name": "lit", "lights": "lamp"}, {"name": "unlit"}],
}


def timeline(world_of, **relays):
    world = world_of(rig=RIG | {"relays": {"jitter_s": 0, "bounce_s": 0} | relays}, subjects=[])
    log = DeviceLog()
    capture = FlashSequencer(log.watching(twin_devices(world), world.rig), world.rig.timing).capture()
    return timeline_of(capture, log.activity(capture))


def test_a_lamp_follows_its_command_by_the_relays_delay_and_the_exposure_waits_for_it(world_of):
    shown = timeline(world_of, delay_s=0.018)
    (commanded, *shone), (lit, unlit) = (row.bars for row in shown.rows)
    assert (commanded.start_ms, shone[0].start_ms, lit.start_ms, lit.end_ms) == pytest.approx((-25, -7, 0, 4))
    assert (unlit.label, shown.notes) == ("cam_unlit, 4 ms", [])


def test_it_says_why_a_frame_is_dark_or_lit(world_of):
    late, lingering = timeline(world_of, delay_s=0.028, release_s=0.05).notes
    assert late == "The light lamp shone for only 25 % of the exposure of cam_lit."
    assert lingering == "The light lamp shone into 100 % of the exposure of cam_unlit."
