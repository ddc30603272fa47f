import json

import numpy as np
import pytest
import trimesh
from PIL import Image

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.errors import InputError
from eyeshine.twin.people.head.from_file import read_head
from eyeshine.twin.people.head.named_points import find_named_points
from eyeshine.twin.people.head.shape import head_from_source, parametric_head
from eyeshine.twin.people.head.template import NAMED_POINTS
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering.mesh_reading import read_mesh
from eyeshine.twin.rendering.nir import nir_radiance
from eyeshine.twin.scene import Subject
from eyeshine.twin.truth.faces import truth_at

FILE_FROM_HEAD = Transform.from_angles((100, 40, -170), (5, 900, -20))
SKIN, LIPS, MARK = (200, 150, 130), (190, 90, 90), (60, 45, 40)


def bust(identity=5):
    head = parametric_head(Traits.of("evaluation", identity, Subject()))
    upper = (head.canonical_mm[head.triangles, 1] < 200).all(1)
    return head, trimesh.Trimesh(
        0.37 * FILE_FROM_HEAD.apply(head.vertices_mm), head.triangles[upper], process=False
    )


def write_scan(folder, suffix, colours, **options):
    """A head with red lips and a dark mark on its left cheek, projected from the front at 1 mm a pixel."""
    head, mesh = bust()
    image, places_px = (
        np.full((256, 256, 3), SKIN, np.uint8),
        (head.vertices_mm[:, :2] + (128, 100)).clip(0, 255),
    )
    for landmark, colour, (wide, high) in (
        ("lower_lip_inner", LIPS, (24, 8)),
        ("left_cheek", MARK, (14, 14)),
    ):
        x, y = (head.points_mm[landmark][:2] + (128, 100)).astype(int)
        image[y - high : y + high, x - wide : x + wide] = colour
    if colours == "vertices":
        mesh.visual.vertex_colors = image[tuple(places_px.astype(int).T[::-1])]
    else:
        own = Image.fromarray(image) if colours == "own" else None
        mesh.visual = trimesh.visual.TextureVisuals(places_px / (256, -256) + (0, 1), image=own)
        if not own:
            Image.fromarray(image[::-1] if colours == "upside down" else image).save(folder / "Diffuse.png")
    mesh.export(folder / f"head{suffix}")
    if colours in ("beside", "upside down"):
        (folder / "material_0.png").unlink(missing_ok=True)
        (folder / "material.mtl").unlink(missing_ok=True)
    points = {name: (0.37 * FILE_FROM_HEAD.apply(head.points_mm[name])).tolist() for name in NAMED_POINTS}
    (folder / "head.json").write_text(json.dumps(points | options))
    return folder / f"head{suffix}"


def left_over_right_cheek(world):
    camera, landmarks_mm = world.cameras["nir1"], world.at(0).people[0].landmarks_mm
    left, right = (
        nir_radiance(
            world.at(0), camera.window(*camera.project(landmarks_mm[name]) - 2, 5, 5), world.lamps["eye"]
        ).mean()
        for name in ("left_cheek", "right_cheek")
    )
    return left / right


@pytest.mark.parametrize(
    ("suffix", "colours"),
    [(".glb", "own"), (".obj", "own"), (".obj", "beside"), (".glb", "upside down"), (".ply", "vertices")],
)
def test_a_scan_shows_its_own_skin(tmp_path, world_of, suffix, colours):
    assert left_over_right_cheek(world_of(mesh=write_scan(tmp_path, suffix, colours))) < 0.35


def test_a_scans_colours_can_be_left_out(tmp_path):
    assert read_head(write_scan(tmp_path, ".glb", "own", texture=False)).skin is None


def test_a_texture_that_is_missing_damaged_or_in_doubt_is_named(tmp_path):
    path = write_scan(tmp_path, ".obj", "own")
    (tmp_path / "material_0.png").write_bytes(b"\x89PNG")
    with pytest.raises(InputError, match=r"head\.obj: its texture material_0\.png cannot be read"):
        read_mesh(path)
    (tmp_path / "material_0.png").rename(tmp_path / "albedo.png")
    with pytest.raises(InputError, match=r"head\.obj: its texture material_0\.png is missing"):
        read_mesh(path)
    with pytest.raises(InputError, match=r"may be Diffuse\.png or albedo\.png"):
        read_mesh(write_scan(tmp_path, ".obj", "beside"))


def test_covered_eyes_stay_the_meshs_own(tmp_path, world_of):
    head, mesh = bust()
    lids = [trimesh.creation.icosphere(2, 13.5).apply_translation(centre) for centre in head.eye_centres_mm]
    trimesh.util.concatenate([trimesh.Trimesh(head.vertices_mm, mesh.faces), *lids]).export(
        tmp_path / "a.ply"
    )
    (tmp_path / "a.json").write_text(
        json.dumps({name: head.points_mm[name].tolist() for name in NAMED_POINTS})
    )
    (truth,) = truth_at(world_of(mesh=tmp_path / "a.ply"), 0.0)
    assert truth.lids_closed == 1
    assert truth.visible["nir1"]["nose_tip"]
    assert not truth.visible["nir1"]["left_eye"]


def test_the_named_points_are_found_in_any_unit_and_orientation(tmp_path):
    head, mesh = bust()
    mesh.export(tmp_path / "head.stl")
    found = read_head(tmp_path / "head.stl").points_mm
    found_mm, true_mm = (
        np.array([points[name] for name in NAMED_POINTS]) for points in (found, head.points_mm)
    )
    assert np.linalg.norm(found_mm * true_mm.std() / found_mm.std() - true_mm, axis=1).mean() < 2


def test_a_mesh_without_a_face_is_refused(tmp_path):
    trimesh.creation.box((1, 1.3, 0.2)).export(tmp_path / "box.ply")
    with pytest.raises(InputError, match=r"box\.ply: no face was found"):
        read_head(tmp_path / "box.ply")


@pytest.mark.parametrize("number", range(4))
def test_the_points_found_on_heads_from_another_model_give_their_frame(real_data, number):
    path = real_data / "heads" / f"head{number}.ply"
    given = {
        name: np.array(point) for name, point in json.loads(path.with_suffix(".json").read_text()).items()
    }
    mesh = read_mesh(path)
    found = find_named_points(mesh.vertices, mesh.triangles).points
    assert np.mean([np.linalg.norm(found[name] - given[name]) for name in NAMED_POINTS]) < 3.5
    assert np.abs((head_from_source(found) @ head_from_source(given).inverse()).as_angles()).max() < 1.5
