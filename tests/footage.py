"""Single images, read as the commands read them."""

from eyeshine.hardware.formats.footage import Footage


def read_grey(path):
    (frame,) = Footage.at(path).frames()
    return frame.grey().astype("f4")
