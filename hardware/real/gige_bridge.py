"""The Tamarisk's video, from a GigE Vision bridge."""

from eyeshine.hardware.capture import Frame
from eyeshine.hardware.real.aravis import AravisCamera
from eyeshine.hardware.real.video import GRAB_PATIENCE_S
from eyeshine.hardware.rig.drivers import GigeSettings

_PIXEL_FORMATS = {"mono14": 0x01100025, "mono16": 0x01100007}


class GigeVideo:
    def __init__(self, settings: GigeSettings, shape: tuple[int, int]) -> None:
        self._camera = camera = AravisCamera(f"Tamarisk video at {settings.address}", settings.address)
        try:
            for register, value in settings.registers.items():
                camera.write_register(register, value)
            camera.set_region(shape)
            camera.call("set_pixel_format", _PIXEL_FORMATS[settings.pixel_format])
            camera.run_freely()
            camera.start(shape, "<u2")
        except BaseException:
            camera.close()
            raise

    def grab(self) -> Frame | None:
        return self._camera.pop(GRAB_PATIENCE_S)[1]

    def close(self) -> None:
        self._camera.close()
