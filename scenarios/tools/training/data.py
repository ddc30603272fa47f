"""Renders the training sets, in shards that an interrupted run keeps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from eyeshine.hardware.camera import Band
from eyeshine.hardware.capture import Frame
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.files import atomically
from eyeshine.pipeline.fused.landmarks import crop_round
from eyeshine.pipeline.paper.pupils import look_at, round_spots
from eyeshine.pipeline.recognition.views import as_stored, eye_aligned
from eyeshine.pipeline.single_image import face_near
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.workers import run_in_order
from eyeshine.twin.training import sets as training_sets
from eyeshine.twin.training.faces import face_examples, turned_away_examples
from eyeshine.twin.training.window import Example
from eyeshine.twin.world import World

SCENES = Path(__file__).parent / "scenes"
SHARD_SCENES = 100
SITTING_WINDOW_PX = 160
SPOT_PATCH_PX = 48  # room to turn and scale a patch


@dataclass(frozen=True)
class TrainingSet:
    name: str
    scenes_file: str
    scenes: int
    make: Callable[[World], Example]  # arrays whose first axis counts examples
    sittings: int = 1  # successive scenes that show the same person
    fewest_scenes: int = 8  # however small the scale
    first: int = 0  # the number of its first scene, which keeps apart two sets from one file

    def load(self, folder: Path, seed: int, scale: float, jobs: int) -> Example:
        scenes = max(round(self.scenes * scale), self.fewest_scenes)
        spans = [range(start, min(start + SHARD_SCENES, scenes)) for start in range(0, scenes, SHARD_SCENES)]
        paths = {span: folder / f"{self.name}-seed{seed}-{span.start}-{span.stop}.npz" for span in spans}
        missing = [span for span in spans if not paths[span].exists()]
        scenario = Scenario(Document.read(SCENES / self.scenes_file), self.name, seed)
        shards = run_in_order(partial(self._render, scenario), missing, jobs, f"rendering {self.name}")
        for span, shard in zip(missing, shards, strict=True):
            with atomically(paths[span]) as draft:
                np.savez(draft, allow_pickle=False, **shard)
        return joined([dict(np.load(path)) for path in paths.values()])

    def _render(self, scenario: Scenario, span: range) -> Example:
        cases = [scenario.case(self.first + index) for index in span]
        if self.sittings > 1:
            cases = [case.with_identity(case.index // self.sittings) for case in cases]
        return joined([self.make(case.world(stream="training")) for case in cases])


def joined(examples: list[Example]) -> Example:
    keys = sorted({key for example in examples for key in example})
    return {key: np.concatenate([example.pop(key) for example in examples if key in example]) for key in keys}


def _face(world: World) -> Example:
    face = {key: value[None] for key, value in training_sets.face_example(world).items()}
    return face | training_sets.eye_example(world) if world.seed % 2 else face


def _room(world: World) -> Example:
    return {key: value[None] for key, value in training_sets.room_example(world, world.seed % 2 == 0).items()}


def _nir_room(world: World) -> Example:
    return {key: value[None] for key, value in training_sets.nir_room_example(world).items()}


def _sitting(world: World) -> Example:
    """Frontal views as the pipeline makes them, and windows that are upright about the true eyes."""
    identity, example, posed = world.people[0].traits.identity, Example(), world.at(0.0).people[0]
    bands: tuple[Band, ...] = ("nir",) if identity % 2 else ("nir", "thermal")
    for band in filter(world.rig.names, bands):
        camera, pixels, true_px = training_sets.face_window(world, world.rig.names(band)[0])
        face = face_near(band, pixels, camera, crop_round(camera, posed.rig_from_head))
        if face is not None:
            window = replace(eye_aligned(true_px[:2]), size_px=SITTING_WINDOW_PX)
            example |= {
                f"{band}_identity": np.array(identity),
                f"{band}_angles_deg": posed.rig_from_head.as_angles(),
                f"{band}_frontal": as_stored(face.frontal()),
                f"{band}_window": as_stored(window.cut(pixels)),
            }
    return {key: value[None] for key, value in example.items()}


def _spots(world: World) -> Example:
    """The paper method's own spots, so that the eye's look is learnt against what it must reject."""
    pair = training_sets.flash_pair_example(world)
    centres = round_spots(
        *(Frame(pair[lighting], 0.0).as_share_of_full_scale() for lighting in ("eye", "face"))
    )
    gaps_px = np.array(
        [np.linalg.norm(pair["pupils_px"] - centre, axis=1).min(initial=99) for centre in centres]
    )
    others = world.rng("spots").permutation(np.flatnonzero(gaps_px > 5))[:12]
    kept = np.concatenate([np.flatnonzero(gaps_px < 2), others])
    patches = [look_at(pair["face"], centres[index], SPOT_PATCH_PX) * 256 for index in kept]
    return {
        "patches": np.clip(patches, 0, 65535).astype(np.uint16).reshape(-1, SPOT_PATCH_PX, SPOT_PATCH_PX),
        "is_pupil": gaps_px[kept] < 2,
    }


SPOTS = TrainingSet("spots", "spots.yaml", 1_200, _spots)
FACES = TrainingSet("faces", "faces.yaml", 10_000, _face)
NIR_FACES = TrainingSet("nir-faces", "nir_faces.yaml", 3_600, partial(face_examples, "nir"))
FRESH_NIR_FACES = replace(
    NIR_FACES, name="fresh-nir-faces", scenes=2 * NIR_FACES.scenes, first=NIR_FACES.scenes
)
THERMAL_FACES = TrainingSet("thermal-faces", "thermal_faces.yaml", 3_600, partial(face_examples, "thermal"))
NIR_BACKS = TrainingSet(
    "nir-backs", "nir_faces.yaml", 200, partial(turned_away_examples, "nir"), fewest_scenes=1
)
THERMAL_BACKS = TrainingSet(
    "thermal-backs", "thermal_faces.yaml", 200, partial(turned_away_examples, "thermal"), fewest_scenes=1
)
ROOMS = TrainingSet("rooms", "rooms.yaml", 4_500, _room)
NIR_ROOMS = TrainingSet("nir-rooms", "nir_rooms.yaml", 3_000, _nir_room)
# Only one sitting in six has a thermal view.
PEOPLE = TrainingSet("people", "people.yaml", 20_000, _sitting, sittings=4, fewest_scenes=40)
COHORT = TrainingSet("cohort", "people.yaml", 500, _sitting, fewest_scenes=40)
