"""Videos and bags, as other programs write them."""

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore


def write_video(path, frames, rate_hz=10.0):
    """Lossless; grey of 8 or 16 bits, or colour."""
    video = None
    for frame in frames:
        kind = [
            cv2.VIDEOWRITER_PROP_IS_COLOR,
            int(frame.ndim == 3),
            cv2.VIDEOWRITER_PROP_DEPTH,
            cv2.CV_16U if frame.itemsize == 2 else cv2.CV_8U,
        ]
        video = video or cv2.VideoWriter(
            str(path), cv2.CAP_FFMPEG, cv2.VideoWriter_fourcc(*"FFV1"), rate_hz, frame.shape[1::-1], kind
        )
        video.write(frame)
    video.release()
    return path


def write_bag(path, frames, times_s, camera=None, topic="/nir/image_raw"):
    """ROS 1 if the name ends in .bag, and otherwise a ROS 2 folder: with MCAP if its name says so."""
    is_ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    plugin = rosbag2.StoragePlugin.MCAP if "mcap" in path.name else rosbag2.StoragePlugin.SQLITE3
    connections = {}

    def write(on, kind, time_s, *fields):
        kind, time_ns = f"sensor_msgs/msg/{kind}", round(time_s * 1e9)
        stamp = store.types["builtin_interfaces/msg/Time"](*divmod(time_ns, 10**9))
        header = store.types["std_msgs/msg/Header"](*([0] if is_ros1 else []), stamp, "camera")
        if on not in connections:
            connections[on] = bag.add_connection(on, kind, typestore=store)
        serialize = store.serialize_ros1 if is_ros1 else store.serialize_cdr
        logged_ns.append(max(time_ns + 20_000_000, logged_ns[-1] + 1))
        bag.write(connections[on], logged_ns[-1], serialize(store.types[kind](header, *fields), kind))

    logged_ns = [0]
    with rosbag1.Writer(path) if is_ros1 else rosbag2.Writer(path, version=9, storage_plugin=plugin) as bag:
        if camera:
            matrix, terms = camera.as_opencv()
            whole = store.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
            lens = (
                np.ravel(terms)[:5],
                matrix.ravel(),
                np.eye(3).ravel(),
                np.c_[matrix, np.zeros(3)].ravel(),
            )
            write(
                topic.replace("image_raw", "camera_info"),
                "CameraInfo",
                times_s[0],
                *camera.shape,
                "plumb_bob",
                *lens,
                0,
                0,
                whole,
            )
        for frame, time_s in zip(frames, times_s, strict=True):
            encoding = f"mono{8 * frame.itemsize}"
            write(
                topic, "Image", time_s, *frame.shape, encoding, 0, frame[0].nbytes, frame.view("u1").ravel()
            )
    return path
