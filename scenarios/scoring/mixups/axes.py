"""Angles, positions and gazes that would be right with other signs, axes, units or frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np
from scipy.spatial.transform import Rotation

from eyeshine.hardware.face.gaze import gaze_in_rig_deg
from eyeshine.hardware.geometry import Transform, rotations_of, unit, wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.words import listed
from eyeshine.scenarios.scoring.records import FaceScore, GivenValues

MAX_FACES, MIN_FACES_FOR_ANGLES = 100, 4
_ANGLES, _AXES = ("yaw", "pitch", "roll"), ("x", "y", "z")
_RADIANS = {"radians": 180 / np.pi}
_LENGTHS = {"metres": 1000.0, "centimetres": 10.0, "inches": 25.4}
_RIG_WAYS = (("right", "left"), ("down", "up"), ("away from the rig", "toward the rig"))
_HEAD_WAYS = (("to the person's left", "to the person's right"), ("down", "up"), ("backward", "forward"))
# The rest are assumed. A simpler explanation is preferred if its errors are within this ratio.
_AS_GOOD = 1.15
_LEAST_SPREAD_DEG = 5.0
_SOUND_SHARE_OF_SPREAD, _SOUND_SHARE_OF_RANGE = 0.4, 0.2  # of the error that an explanation may leave
_ANGLE_GAIN, _POSITION_GAIN = 0.7, 0.4  # the share of the error, likewise
_NEGLIGIBLE_DEG, _NEGLIGIBLE_MM = 1.5, 20.0
# Head frames differ by some degrees, so that much of a constant turn counts for only a share of itself.
_USUAL_BIAS_DEG, _BIAS_WEIGHT = 20.0, 0.25

_Words = tuple[str, ...]  # a phrase for each change
_Sample = list[tuple[FaceScore, GivenValues]]


@dataclass(frozen=True)
class _Explanation:
    words: _Words
    changes: float
    error: float


def angle_mixup(faces: Sequence[FaceScore]) -> _Words:
    if len(sample := _sample(faces, "angles_deg")) < MIN_FACES_FOR_ANGLES:
        return ()
    given_deg = np.array([reading.angles_deg for _, reading in sample])
    true = rotations_of(np.array([(face.yaw_deg, face.pitch_deg, face.roll_deg) for face, _ in sample]))
    if (as_given := _turn_errors_deg(true, rotations_of(given_deg).as_matrix()[None])[0]) < _NEGLIGIBLE_DEG:
        return ()
    ways, explanations = list(_turns_meant(given_deg)), []
    for frame, rig_from_frame in _frames_of_turns(sample).items():
        errors_deg = _turn_errors_deg(true, rig_from_frame @ np.array([turns for _, _, turns in ways]))
        explanations += [
            _Explanation((*words, *frame), changes + len(frame), error_deg)
            for (words, changes, _), error_deg in zip(ways, errors_deg, strict=True)
        ]
    spread_deg = max(np.degrees((true.mean().inv() * true).magnitude()).mean(), _LEAST_SPREAD_DEG)
    most_deg = min(_ANGLE_GAIN * as_given, as_given - _NEGLIGIBLE_DEG, _SOUND_SHARE_OF_SPREAD * spread_deg)
    return _simplest(explanations, most_deg, _NEGLIGIBLE_DEG / 5)


def position_mixup(faces: Sequence[FaceScore]) -> _Words:
    if not (sample := _sample(faces, "position_mm", "true_position_mm")):
        return ()
    given, true_mm = np.array(
        [(reading.position_mm, reading.true_position_mm) for _, reading in sample]
    ).swapaxes(0, 1)
    frames = {(): (np.eye(3), np.zeros(3))} | {
        (f"its positions are in the frame of the camera {name}, and not the rig's",): own
        for name, own in _cameras(sample).items()
    }
    explanations = []
    for (words, changes, meant), (frame, (turns, centres_mm)) in product(
        _meant(given, _AXES, _LENGTHS, "positions"), frames.items()
    ):
        errors_mm = np.linalg.norm((turns @ meant[..., None])[..., 0] + centres_mm - true_mm, axis=1)
        explanations.append(_Explanation((*words, *frame), changes + len(frame), float(np.median(errors_mm))))
    as_given, range_mm = explanations[0].error, np.median(np.linalg.norm(true_mm, axis=1))
    most_mm = min(_POSITION_GAIN * as_given, as_given - _NEGLIGIBLE_MM, _SOUND_SHARE_OF_RANGE * range_mm)
    return _simplest(explanations, most_mm, _NEGLIGIBLE_MM / 5)


def gaze_mixup(faces: Sequence[FaceScore], key: str) -> _Words:
    """Of gaze_deg or of gaze_rig_deg."""
    if len(sample := _sample([each for each in faces if each.gaze], key)) < MIN_FACES_FOR_ANGLES:
        return ()
    given_deg = np.array([getattr(reading, key) for _, reading in sample])
    in_head_deg = np.array([face.gaze.true_deg for face, _ in sample if face.gaze])
    poses = (Transform.from_angles((face.yaw_deg, face.pitch_deg, face.roll_deg)) for face, _ in sample)
    in_rig_deg = np.array(list(map(gaze_in_rig_deg, poses, in_head_deg)))
    truths = {
        (): in_head_deg,
        ("its gaze_deg is in the rig frame, for which there is gaze_rig_deg",): in_rig_deg,
    }
    if key == "gaze_rig_deg":
        truths = {
            (): in_rig_deg,
            ("its gaze_rig_deg is within the head, for which there is gaze_deg",): in_head_deg,
        }
    explanations = [
        _Explanation(
            (*words, *frame), changes + len(frame), np.linalg.norm(wrap_deg(meant - true), axis=1).mean()
        )
        for (words, changes, meant), (frame, true) in product(
            _meant(given_deg, ("gaze's yaw", "gaze's pitch"), _RADIANS, "gazes"), truths.items()
        )
    ]
    as_given = explanations[0].error
    spread_deg = max(np.linalg.norm(each - each.mean(0), axis=1).mean() for each in truths.values())
    return _simplest(
        explanations,
        min(as_given / 2, as_given - _NEGLIGIBLE_DEG, _SOUND_SHARE_OF_SPREAD * spread_deg),
        _NEGLIGIBLE_DEG / 5,
    )


def _sample(faces: Sequence[FaceScore], *keys: str) -> _Sample:
    """Evenly from those that have these, before the same cameras."""
    read = [
        (face, face.reading) for face in faces if face.reading and all(getattr(face.reading, k) for k in keys)
    ]
    read = [each for each in read if each[1].cameras.keys() == read[0][1].cameras.keys()]
    return read[:: len(read) // MAX_FACES + 1]


def _simplest(explanations: list[_Explanation], most_error: float, margin: float) -> _Words:
    if (least := min(each.error for each in explanations)) > most_error:
        return ()
    as_good = (each for each in explanations if each.error <= _AS_GOOD * least + margin)
    return min(as_good, key=lambda each: (each.changes, each.error)).words


def _meant(
    given: Array, names: Sequence[str], units: dict[str, float], noun: str
) -> Iterator[tuple[_Words, float, Array]]:
    """The columns in every order, sign and unit, with the number of changes. The first is as given."""
    scales = {(): 1.0} | {(f"its {noun} are in {name}",): scale for name, scale in units.items()}
    for (in_unit, scale), (order, signs) in product(scales.items(), _signed_orders(len(names))):
        moved = [(names[place], names[own]) for own, place in enumerate(order) if own != place]
        flipped = [names[place] for place, sign in zip(order, signs, strict=True) if sign < 0]
        words = list(in_unit)
        if len(moved) == 2:
            words.append(f"its {moved[0][1]} and {moved[0][0]} are swapped")
        elif moved:
            words.append(listed(f"its {theirs} is Eyeshine's {ours}" for theirs, ours in moved))
        if flipped:
            words.append(f"its {listed(flipped)} {'have' if flipped[1:] else 'has'} the wrong sign")
        yield (
            tuple(words),
            len(in_unit) + max(len(moved) - 1, 0) + len(flipped),
            given[:, order] * signs * scale,
        )


def _signed_orders(count: int) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    return product(permutations(range(count)), product((1, -1), repeat=count))


def _turns_meant(given_deg: Array) -> Iterator[tuple[_Words, float, Array]]:
    for words, changes, meant_deg in _meant(given_deg, _ANGLES, _RADIANS, "angles"):
        yield words, changes, rotations_of(meant_deg).as_matrix()
    given = rotations_of(given_deg).as_matrix()
    yield ("its rotation is the inverse of rig_from_head",), 2.5, given.swapaxes(1, 2)
    for order, signs in list(_signed_orders(3))[1:]:
        if np.linalg.det(ours_from_theirs := np.eye(3)[:, order] * signs) > 0:
            rig, head = (
                listed(
                    f"{axis} {ways[own][sign < 0]}"
                    for axis, own, sign in zip(_AXES, order, signs, strict=True)
                )
                for ways in (_RIG_WAYS, _HEAD_WAYS)
            )
            yield (f"its rig frame has {rig}",), 1.5, ours_from_theirs @ given
            yield (f"its head frame has {head}",), 1.5, given @ ours_from_theirs.T
            yield (f"its frames have {rig}",), 2.5, ours_from_theirs @ given @ ours_from_theirs.T


def _cameras(sample: _Sample) -> dict[str, tuple[Array, Array]]:
    """For each face, each camera's rotation into the rig frame and its place there."""
    cameras = {}
    for name in sample[0][1].cameras:
        mounts = np.array([reading.cameras[name] for _, reading in sample])
        turns = Rotation.from_rotvec(mounts[:, :3]).inv()
        cameras[name] = turns.as_matrix(), -turns.apply(mounts[:, 3:])
    return cameras


def _frames_of_turns(sample: _Sample) -> dict[_Words, Array]:
    """A model that is shown a crop gives angles as if the face were on the camera's axis."""
    frames: dict[_Words, Array] = {(): np.eye(3)}
    places_mm = [reading.true_position_mm for _, reading in sample]
    for name, (turns, centres_mm) in _cameras(sample).items():
        frames[f"its angles are in the frame of the camera {name}, and not the rig's",] = turns
        if all(places_mm):
            halfway = unit(unit(np.array(places_mm) - centres_mm) + turns[:, :, 2])
            to_ray = Rotation.from_quat(
                np.column_stack([np.cross(turns[:, :, 2], halfway), (turns[:, :, 2] * halfway).sum(1)])
            )
            words = f"its angles are from the line of sight of the camera {name}, and not in the rig frame"
            frames[words,] = to_ray.as_matrix() @ turns
    return frames


def _turn_errors_deg(true: Rotation, found: Array) -> Array:
    """For each stack of rotations, the mean angle from the true ones, with a usual bias counting for less."""
    turns = true.inv().as_matrix() @ found
    biases = Rotation.concatenate([Rotation.from_matrix(each).mean() for each in turns])
    biases_deg = np.degrees(biases.magnitude())

    def mean_from_deg(turn: Array) -> Array:
        return np.degrees(np.arccos((((turns * turn).sum((2, 3)) - 1) / 2).clip(-1, 1))).mean(1)

    unbiased_deg = mean_from_deg(biases.as_matrix()[:, None]) + _BIAS_WEIGHT * biases_deg
    return np.minimum(mean_from_deg(np.eye(3)), np.where(biases_deg < _USUAL_BIAS_DEG, unbiased_deg, np.inf))
