"""The metrics of the light at an eye. They come from each case's rig, whatever the pipeline does."""

from collections.abc import Iterable

from eyeshine.hardware.rig.irradiance import Irradiance

IRRADIANCE_METRICS = {
    "mean_irradiance_w_per_m2": "Greatest estimate of the mean irradiance over time at an eye",
    "stuck_on_irradiance_w_per_m2": "Greatest estimate of the irradiance at an eye with every light on",
}


def irradiance_samples(estimates: Iterable[Irradiance | None]) -> dict[str, list[float]]:
    known = [each for each in estimates if each]
    return {
        "mean_irradiance_w_per_m2": [each.mean_w_per_m2 for each in known],
        "stuck_on_irradiance_w_per_m2": [each.stuck_on_w_per_m2 for each in known],
    }
