"""How long the sequencer waits, and the limits within which it keeps the lamps."""

from typing import Literal

from pydantic import Field

from eyeshine.hardware.support.documents import Settings

# Lamps stay on this long past the exposure.
TRIGGER_MARGIN_S, STROBE_MARGIN_S = 0.001, 0.0002
LONGEST_SKEW_S = 0.5
# Mechanical: the rating of Phidgets' 1014 and 1017. Solid state: as fast as the cameras.
RATED_SWITCHES_PER_MIN = {"mechanical": 20.0, "solid_state": 1800.0}


class Timing(Settings):
    # From command to steady light: USB 8 ms, relay 10 ms, bounce 5 ms (assumed).
    lamp_settle_s: float = Field(default=0.025, ge=0, le=0.5)
    # From the start of a pattern's first exposure to the end of its last.
    # By default, half as long again as that should take.
    max_pair_s: float | None = Field(default=None, ge=1e-4, le=2)
    max_skew_s: float = Field(default=0.005, ge=1e-6, le=LONGEST_SKEW_S)  # between the NIR cameras
    # How much older than its stamp a thermal frame's content is: the bolometer's time constant (assumed).
    thermal_delay_s: float = Field(default=0.012, ge=0, le=0.5)
    # A lamp that is on for longer than this is put out, and the capture is taken again.
    max_pulse_s: float = Field(default=0.1, ge=1e-4, le=1)
    max_duty: float = Field(default=0.1, ge=1e-4, le=1)  # the share of the time that any switched lamp is on
    relay_kind: Literal["mechanical", "solid_state"] = "mechanical"
    switches_per_min: float | None = Field(
        default=None, ge=0.01, le=6000
    )  # if the relays are rated otherwise

    @property
    def least_flash_interval_s(self) -> float:
        return 60 / (self.switches_per_min or RATED_SWITCHES_PER_MIN[self.relay_kind])


class Relays(Settings):
    """As the twin models them."""

    delay_s: float = Field(default=0.018, ge=0, le=0.5)
    release_s: float = Field(default=0.012, ge=0, le=0.5)
    jitter_s: float = Field(default=0.001, ge=0, le=0.1)
    bounce_s: float = Field(default=0.003, ge=0, le=0.1)
    swapped: bool = False  # miswired: each relay drives the next one's lamps
