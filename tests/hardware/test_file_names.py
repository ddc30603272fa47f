from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine import InputError
from eyeshine.hardware.formats.file_names import check_in_step, in_order
from eyeshine.hardware.formats.footage import image_paths


@pytest.mark.parametrize(
    "stems",
    [
        ["1", "2", "10"],
        ["10.05", "10.1", "10.15", "10.2"],
        ["9.95", "10", "10.1", "10.15"],
        ["take1.2", "take1.9", "take1.10", "take1.11"],
        ["17.50000000", "17.100000000", "18.0"],  # seconds and nanoseconds, without padding
        ["2024.1.9_2", "2024.1.10_1", "2024.1.10_12"],
        ["a2", "A10", "b1"],
    ],
)
def test_a_folder_is_read_in_the_order_of_its_numbers(tmp_path, stems):
    for stem in stems:
        (tmp_path / f"{stem}.png").touch()
    assert [path.name for path in image_paths([tmp_path])] == [f"{stem}.png" for stem in stems]


@given(
    st.sets(st.integers(0, 10**7), min_size=1), st.sampled_from(["{}", "{:.4f}", "left_{}_ir", "{:012.4f}"])
)
def test_times_in_names_come_in_order(ticks, form):
    files = [Path(form.format(tick / 1000) + ".png") for tick in sorted(ticks)]
    assert in_order(files[::-1]) == files


def test_a_calibrations_cameras_that_each_lack_another_view_are_refused():
    def files(camera, numbers):
        return [Path(f"{camera}{number}.png") for number in numbers]

    check_in_step({"a": files("left", [0, 1, 3, 4]), "b": files("right", [1, 2, 4, 5])})
    with pytest.raises(InputError, match=r"left3\.png and right2\.png would be taken for one moment"):
        check_in_step({"a": files("left", [0, 1, 3, 4, 5]), "b": files("right", [0, 1, 2, 3, 5])})
