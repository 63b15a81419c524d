"""Images, scans and clouds."""

from typing import Any

import cv2
import numpy as np

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.values import Cloud, Image, Lens, Scan
from shepherd_ros.messages.common import Fields, cloud_records, header, point_cloud, time_of

_JPEG_QUALITY = 92
_ENCODINGS = {
    "bgr8": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
}


def encode_lens(t: float, frame: str, lens: Lens) -> Fields:
    return {
        "header": header(t, frame),
        "height": lens.height,
        "width": lens.width,
        "distortion_model": "plumb_bob",
        "d": list(lens.distortion or [0.0] * 5),
        "k": lens.matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": np.column_stack([lens.matrix, np.zeros(3)]).ravel(),
    }


def decode_lens(message: Any) -> Lens:
    matrix, distortion = np.array(message.k, dtype=float).reshape(3, 3), tuple(message.d)
    if not (np.isfinite([*matrix.flat, *distortion]).all() and np.diag(matrix).min() > 0):
        raise InputError("camera_info holds no calibration")
    pinhole = message.distortion_model in ("plumb_bob", "rational_polynomial")
    if any(distortion) and not (pinhole and len(distortion) in (4, 5, 8, 12, 14)):
        raise InputError(f"cannot undo {message.distortion_model!r} distortion; rectify the image")
    return Lens(message.width, message.height, matrix, distortion)


def encode_image(image: Image, frame: str) -> Fields:
    height, width = image.bgr.shape[:2]
    return {
        "header": header(image.t, frame),
        "height": height,
        "width": width,
        "encoding": "bgr8",
        "is_bigendian": 0,
        "step": 3 * width,
        "data": image.bgr.tobytes(),
    }


def encode_compressed_image(image: Image, frame: str) -> Fields:
    _, jpeg = cv2.imencode(".jpg", image.bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return {"header": header(image.t, frame), "format": "jpeg", "data": jpeg.tobytes()}


def decode_image(message: Any, lens: Lens) -> Image:
    """From an Image or a CompressedImage."""
    data = np.frombuffer(message.data, np.uint8)
    if hasattr(message, "format"):
        bgr = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
        if bgr is None:
            raise InputError("the compressed image cannot be decoded")
    else:
        if message.encoding not in _ENCODINGS:
            raise InputError(f"the image is {message.encoding!r}, not {', '.join(_ENCODINGS)}")
        channels, conversion = _ENCODINGS[message.encoding]
        row = message.width * channels
        if not 0 < row <= message.step or not 0 < len(data) == message.step * message.height:
            raise InputError("the image's data does not fit its stated size")
        bgr = data.reshape(message.height, -1)[:, :row].reshape(message.height, -1, channels)
        bgr = bgr if conversion is None else cv2.cvtColor(bgr, conversion)
    if bgr.shape[:2] != (lens.height, lens.width):
        raise InputError(
            f"the image is {bgr.shape[1]}x{bgr.shape[0]}, "
            f"but camera_info is for {lens.width}x{lens.height}"
        )
    return Image(time_of(message), bgr, lens)


def encode_scan(scan: Scan, frame: str, reach: float) -> Fields:
    return {
        "header": header(scan.t, frame),
        "angle_min": scan.first_angle,
        "angle_max": scan.first_angle + scan.angle_step * (len(scan.ranges) - 1),
        "angle_increment": scan.angle_step,
        "range_min": 0.1,
        "range_max": reach,
        "ranges": scan.ranges.tolist(),
        "intensities": scan.intensities.tolist(),
    }


def decode_scan(message: Any) -> Scan:
    ranges, intensities = np.array(message.ranges, float), np.array(message.intensities, float)
    angles = message.angle_min, message.angle_increment
    if not (len(ranges) and np.isfinite(angles).all()) or np.isnan(ranges).all():
        raise InputError("the scan holds no measurement")
    ranges[~((ranges >= message.range_min) & (ranges < message.range_max))] = np.inf
    if len(intensities) != len(ranges):
        intensities = np.zeros(len(ranges))
    return Scan(time_of(message), *angles, ranges, intensities)


def encode_cloud(cloud: Cloud, frame: str) -> Fields:
    table = np.column_stack([cloud.points, cloud.intensities]).astype(np.float32, copy=False)
    return point_cloud(header(cloud.t, frame), ("x", "y", "z", "intensity"), table)


def decode_cloud(message: Any) -> Cloud:
    records = cloud_records(message, "xyz")
    points = np.array([records[axis] for axis in "xyz"], dtype=np.float32).T
    if not np.isfinite(points.T).all(axis=0).any():  # a working LIDAR always sees the ground
        raise InputError("the cloud holds no measurement")
    has_intensity = "intensity" in (records.dtype.names or ())
    intensities = records["intensity"] if has_intensity else np.zeros(len(points))
    return Cloud(time_of(message), points, intensities)
