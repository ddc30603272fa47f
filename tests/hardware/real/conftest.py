import subprocess
from pathlib import Path

import cv2
import pytest

from tests.stand_ins.bench import PHIDGET_PACKAGE, Bench


@pytest.fixture(scope="session")
def compile_c(needs):
    needs(Path("/usr/include/dc1394/dc1394.h").exists(), "libdc1394-dev")
    return lambda source, out, *flags: subprocess.run(
        ["cc", "-Wall", "-Werror", *flags, source, "-o", out], check=True
    )


@pytest.fixture(scope="session")
def dc1394_stand_in(compile_c, tmp_path_factory):
    library = tmp_path_factory.mktemp("dc1394") / "libdc1394.so"
    compile_c(PHIDGET_PACKAGE.parent / "dc1394.c", library, "-shared", "-fPIC")
    return library


@pytest.fixture
def bench_of(tmp_path, dc1394_stand_in, monkeypatch):
    benches = []

    def build(**options):
        benches.append(Bench(tmp_path, dc1394_stand_in, **options))
        monkeypatch.setenv("PYTHONPATH", str(PHIDGET_PACKAGE))
        monkeypatch.setenv("PHIDGET_STAND_IN", str(tmp_path))
        monkeypatch.setattr(cv2, "VideoCapture", benches[-1].thermal.video_capture)
        return benches[-1]

    yield build
    for bench in benches:
        bench.thermal.unplug()
        assert (bench.lit, bench.count("open_cameras"), bench.count("misuses")) == ((), 0, 0)


@pytest.fixture
def bench(bench_of):
    return bench_of()
