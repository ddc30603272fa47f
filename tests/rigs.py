"""Keys for small rigs, which render quickly."""

from eyeshine.hardware.rig.reading import rig_from
from eyeshine.hardware.support.documents import Document


def nir(x_mm=0, **keys):
    lens = {"band": "nir", "width_px": 240, "height_px": 240, "focal_px": 500}
    return lens | {"position_mm": [x_mm, 0, 0], "aim_at_mm": [0, 0, 750]} | keys


def thermal(x_mm=0, **keys):
    return nir(x_mm, band="thermal", focal_px=400) | keys


def tiny(camera):
    return camera | {"width_px": 32, "height_px": 32, "focal_px": 50}


def bright_and_dark(camera, **keys):
    """One camera whose pupils are bright and dark in turn."""
    light = {"at": "eye", "leds": 24, "led_mw_per_sr": 400, "switching": "strobe"}
    return {
        "cameras": {"eye": camera},
        "lights": {
            "ring": light | {"shape": "ring", "radius_mm": 10},
            "side": light | {"shape": "board", "offset_mm": [0, -80, 0]},
        },
        "pattern": [{"name": "bright", "lights": "ring"}, {"name": "dark", "lights": "side"}],
    } | keys


ONE_NIR = {"cameras": {"only": nir()}}
TWO_NIR = {"cameras": {"left": nir(-60), "right": nir(60)}}
ONE_THERMAL = {"cameras": {"heat": thermal()}}
TWO_THERMAL = {"cameras": {"left": thermal(-60), "right": thermal(60)}}

FACING = {"distance_mm": 750, "x_mm": 0, "y_mm": 0, "yaw_deg": 4, "pitch_deg": -3, "roll_deg": 2}
FACING |= {"gaze_yaw_deg": 0, "gaze_pitch_deg": 0, "expression": "neutral"}


def rig_of(keys):
    return rig_from(Document("rig", keys), keys)
