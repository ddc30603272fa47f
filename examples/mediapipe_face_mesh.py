"""MediaPipe's Face Mesh as a program under test, in an environment of its own (docs/ci-tutorial.md)."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh
from scipy.spatial.transform import Rotation

face_mesh = FaceMesh(static_image_mode=True, max_num_faces=4, refine_landmarks=True)
for request in map(json.loads, sys.stdin):
    name, frame = min(request["frames"].items(), key=lambda each: each[1]["band"] != "nir")
    camera = json.loads(Path(request["calibration"]).read_bytes())["cameras"][frame["camera"]]
    image, faces = cv2.imread(frame["path"]), []
    for found in face_mesh.process(image).multi_face_landmarks or []:
        mesh = np.array([(p.x, p.y, p.z) for p in found.landmark]) * np.take(image.shape, [1, 0, 1]) - 0.5
        spans = mesh[[263, 291, 152]] - mesh[[33, 61, 10]]  # across the eyes and mouth, and down the face
        head = Rotation.align_vectors(spans, [[1, 0, 0], [1, 0, 0], [0, 1, 0]])[0]
        ray = [*(mesh[:, :2].mean(0) - (camera["cx_px"], camera["cy_px"])), camera["fx_px"]]
        head = Rotation.align_vectors([ray], [[0, 0, 1]])[0] * head  # it sees each face as if on the axis
        angles = (Rotation.from_rotvec(camera["rotation_rad"]).inv() * head).as_euler("YXZ", degrees=True)
        faces.append({"frame": name, "landmarks_px": mesh[:, :2].tolist(), "angles_deg": angles.tolist()})
    print(json.dumps({"capture": request["capture"], "faces": faces}), flush=True)
