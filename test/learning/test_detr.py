import cv2
import numpy as np
import pytest
from matplotlib import cbook

from shepherd_ros.learning.detr import REPOSITORY


def test_the_fetched_detector_tells_a_person_from_a_sheep(shepherd, tmp_path, monkeypatch):
    """Tests keep off the network, so this takes the weights from Hugging Face's own cache."""
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(weights := try_to_load_from_cache(REPOSITORY, "model.safetensors"), str):
        pytest.skip("the weights are not here: run `shepherd fetch coco` once")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert (
        shepherd("fetch", "coco", "--from", weights.removesuffix("model.safetensors")).status == 0
    )
    cv2.imwrite("grass.png", np.full((200, 300, 3), (60, 130, 90), np.uint8))
    portrait = cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)
    result = shepherd("detect", portrait, "grass.png", "--detector", "coco", "--json").json
    assert result["images"] == {"grace_hopper.jpg": [], "grass.png": []}
    assert [len(people) for people in result["people"].values()] == [1]


def test_a_folder_without_the_weights_is_refused(shepherd, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"nonsense")
    assert shepherd("fetch", "coco", "--from", ".").refused(REPOSITORY)
