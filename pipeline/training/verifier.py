"""The network that judges the thermal detector's proposals, trained on that detector's own mistakes."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from eyeshine.pipeline.crops import Crop
from eyeshine.pipeline.fused.detector import VERIFIER_MM_PER_PX, VERIFIER_PX, propose_faces, with_surroundings
from eyeshine.pipeline.fused.landmarks import CROP_MM_PER_PX, CROP_PX
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.augment import floats, uniform
from eyeshine.pipeline.training.layers import Residual, convolution, local_contrast, standardised

STEPS = 5_000
PATCH_PX = 56  # room to shift, turn and scale
OFF_FACE_MM = 100.0
CLOSE_UPS = 10_000


class VerifierNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stack = (
            convolution(3, 24, 2),
            convolution(24, 48, 2),
            Residual(48, 1),
            convolution(48, 64, 2),
            Residual(64, 1),
        )
        self.layers = nn.Sequential(*stack, convolution(64, 64, 2), nn.Flatten(), nn.Linear(64 * 9, 1))

    def forward(self, images: Tensor) -> Tensor:
        broad = standardised(images, 2)
        return self.layers(torch.cat([broad, standardised(images, 14), local_contrast(broad, 2, 0.02)], 1))[
            :, 0
        ]


def fit_verifier(
    job: loop.Job,
    detector: nn.Module,
    rooms: dict[str, np.ndarray],
    faces: dict[str, np.ndarray],
    mm_per_px: float,
) -> None:
    groups = _from_rooms(detector, rooms, np.random.default_rng(job.seed))
    window = Crop(
        np.subtract(faces["thermal"].shape[1:], 1) / 2, VERIFIER_MM_PER_PX / mm_per_px, 0.0, PATCH_PX
    )
    for is_face, name in ((True, "close-up faces"), (False, "close-up things")):
        groups[name] = [
            window.cut(faces["thermal"][i]) for i in np.flatnonzero(faces["is_face"] == is_face)[:CLOSE_UPS]
        ]
    shares = {
        "room faces": 16,
        "close-up faces": 12,
        "false proposals": 18,
        "anywhere": 14,
        "close-up things": 4,
    }
    patches = {name: np.array(groups[name]) for name in shares if groups[name]}
    labels = torch.cat([torch.full((shares[name],), float(name.endswith("faces"))) for name in patches])

    def loss() -> Tensor:
        images = torch.cat(
            [floats(own[augment.pick(np.arange(len(own)), shares[name])]) for name, own in patches.items()]
        )
        count = len(images)
        centres = (PATCH_PX - 1) / 2 + 1.8 * torch.randn(count, 2)
        steps = torch.exp(uniform(-0.25, 0.15, count))
        crops = augment.Crops(
            centres, steps, uniform(-0.25, 0.25, count), torch.rand(count) < 0.5, (VERIFIER_PX,) * 2
        )
        logits = network(augment.as_other_thermal_cameras(crops.cut(images[:, None])))
        return F.binary_cross_entropy_with_logits(logits, labels)

    torch.manual_seed(job.seed)
    network = VerifierNetwork()
    loop.train(job, "verifier", network, loss, STEPS, 3e-3)
    loop.export(job, "verifier", network, (1, VERIFIER_PX, VERIFIER_PX))


@torch.no_grad()
def _from_rooms(
    detector: nn.Module, rooms: dict[str, np.ndarray], rng: np.random.Generator
) -> dict[str, list[np.ndarray]]:
    groups: dict[str, list[np.ndarray]] = {"room faces": [], "false proposals": [], "anywhere": []}
    for image, listed in zip(rooms["thermal"], rooms["faces"], strict=True):
        faces = listed[np.isfinite(listed[:, 0])]
        true = [Crop(face[:2], CROP_MM_PER_PX * face[2], 0.0, CROP_PX) for face in faces]
        places = rng.uniform(0, image.shape[::-1], (4, 2))
        anywhere = [
            Crop(place, CROP_MM_PER_PX * np.exp(rng.uniform(-2.6, -0.8)), 0.0, CROP_PX) for place in places
        ]
        # The detector knows these rooms too well to err much; upside down, they are new to it.
        upright, inverted = (
            propose_faces("thermal", each, 1.0, lambda x: detector(floats(x)).numpy())
            for each in (image, image[::-1])
        )
        turned_back = [
            replace(crop, centre_px=crop.centre_px * (1, -1) + (0, len(image) - 1)) for crop, _ in inverted
        ]
        for name, crops, flipped in (
            ("room faces", true, False),
            ("false proposals", [crop for crop, _ in upright], False),
            ("false proposals", turned_back, True),
            ("anywhere", anywhere, False),
        ):
            for crop in crops:
                gap_mm = (np.linalg.norm(faces[:, :2] - crop.centre_px, axis=1) / faces[:, 2]).min(
                    initial=np.inf
                )
                if name == "room faces" or gap_mm > OFF_FACE_MM:
                    groups[name].append(with_surroundings(crop, PATCH_PX).cut(image)[:: -1 if flipped else 1])
    return groups
