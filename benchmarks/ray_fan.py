"""The twin's ray fan beside Embree, on the very rays and meshes of rendered captures."""

import time
from collections import defaultdict
from unittest.mock import patch

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.threads import one_blas_thread
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.shots import first_shot
from eyeshine.twin.rendering import renderers
from eyeshine.twin.rendering.ray_fan import cast_fan

SCENARIOS, CASES = ("nominal", "eyeglasses", "clutter", "motion"), 10
Cast = tuple[Array, Array, Array, Array]  # an origin, directions, vertices and triangles


def casts_in(scenario: Scenario, index: int) -> tuple[list[Cast], float]:
    """Every fan of one flashed capture, and the seconds that the whole capture took."""
    with patch.object(renderers, "cast_fan", wraps=cast_fan) as spy:
        started = time.process_time()
        first_shot(scenario.case(index))
        return [call.args for call in spy.call_args_list], time.process_time() - started


def compare_on(name: str) -> None:
    """Processor time, since Embree builds its trees on several threads. It builds one for each mesh."""
    scenario, seconds, rays, differing = Scenario.load(name), defaultdict[str, float](float), 0, 0
    casts_in(scenario, 0)  # to compile
    for index in range(CASES):
        casts, whole_s = casts_in(scenario, index)
        seconds["case"] += whole_s
        trees: dict[int, EmbreeScene] = {}
        for origin_mm, directions, vertices_mm, triangles in casts:
            origins_mm = np.tile(origin_mm.astype(np.float32), (len(directions), 1))
            used = np.bincount(triangles.ravel(), minlength=len(vertices_mm)) > 0  # embreex copies slowly
            mesh = vertices_mm[used], (np.cumsum(used, dtype=np.int32) - 1)[triangles]
            marks = [time.process_time()]
            hits, _ = cast_fan(origin_mm, directions, vertices_mm, triangles)
            marks.append(time.process_time())
            if id(triangles) not in trees:
                trees[id(triangles)] = tree = EmbreeScene()
                TriangleMesh(tree, *mesh)
                tree.run(origins_mm[:1], directions[:1])  # the first ray builds the tree
            marks.append(time.process_time())
            peer_hits = trees[id(triangles)].run(origins_mm, directions)
            marks.append(time.process_time())
            for step, spent_s in zip(("fan", "build", "trace"), np.diff(marks), strict=True):
                seconds[step] += spent_s
            rays, differing = rays + len(hits), differing + int((hits != peer_hits).sum())
    fan, build, trace, case = (1000 * seconds[step] / CASES for step in ("fan", "build", "trace", "case"))
    print(
        f"{name}: fan {fan:.0f} ms of a case's {case:.0f}; Embree {build:.0f} ms to build and {trace:.0f} to "
        f"trace; ratio {fan / (build + trace):.2f}, or {fan / trace:.2f} to tracing alone; "
        f"{differing / rays:.3%} of {rays:,} rays meet another triangle"
    )


if __name__ == "__main__":
    with one_blas_thread:
        for each in SCENARIOS:
            compare_on(each)
