import subprocess
from pathlib import Path

import pytest

from eyeshine.hardware.real import v4l2
from tests.stand_ins.bench import PHIDGET_PACKAGE, Bench
from tests.stand_ins.genicam import GigeStandIn, watch_triggers
from tests.stand_ins.namespace import IS_ISOLATED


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
        monkeypatch.setenv("PYTHONPATH", str(PHIDGET_PACKAGE), prepend=":")
        monkeypatch.setenv("PHIDGET_STAND_IN", str(tmp_path))
        monkeypatch.setattr(v4l2, "Node", benches[-1].open_video)
        return benches[-1]

    yield build
    for bench in benches:
        bench.thermal.unplug()
        assert (bench.lit, bench.count("open_cameras"), bench.count("misuses")) == ((), 0, 0)
        assert not any(video.is_open for video in bench.videos.values())


@pytest.fixture
def bench(bench_of):
    return bench_of()


@pytest.fixture
def gige(tmp_path, monkeypatch):
    """Makes a fake GigE camera, and the keys that name it. There are addresses for two."""
    assert IS_ISOLATED
    cameras = {}
    watch_triggers(monkeypatch, cameras)

    def build(**options):
        address = f"127.0.0.{len(cameras) + 1}"
        cameras[address] = GigeStandIn(tmp_path, address, **options)
        return cameras[address], {"driver": "genicam", "address": address}

    yield build
    strobing = [camera.strobes(line) for camera in cameras.values() for line in (2, 3)]
    for camera in cameras.values():
        camera.unplug()
    assert not any(strobing)
