from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.networks import SHIPPED, run_network
from eyeshine.pipeline.recognition.matchers import MATCHERS
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.backbone import Backbone
from eyeshine.pipeline.training.muon import Muon
from eyeshine.pipeline.training.paper import EyeLookNetwork
from eyeshine.pipeline.training.restyle import Restyler


def test_train_writes_every_shipped_model_and_the_pipeline_loads_them(eyeshine, tmp_path, monkeypatch):
    weights = tmp_path / "start/model.safetensors"  # random, so that the test needs no network
    weights.parent.mkdir()
    save_file(Backbone().state_dict() | {"conv_stem.weight": torch.randn(32, 3, 3, 3)}, weights)
    run = eyeshine("train", "--out", tmp_path, "--scale", 0.0005, "--jobs", 1, "--imagenet-weights", weights)
    assert (run.status, "landmarks_nir: step" in run.err) == (0, True)
    assert {path.name for path in tmp_path.glob("*.*")} == {path.name for path in SHIPPED.glob("*.*")} - {
        "README.md"
    }
    image = np.random.default_rng(0).random((1, 1, 96, 96))
    shipped = run_network("landmarks_nir", image)[0]
    monkeypatch.setenv("EYESHINE_MODELS", str(tmp_path))
    assert np.abs(run_network("landmarks_nir", image)[0] - shipped).max() > 1


def test_weights_of_another_network_are_refused_before_anything_is_rendered(eyeshine, tmp_path):
    save_file({"other": torch.ones(1)}, tmp_path / "other.safetensors")
    (tmp_path / "text.safetensors").write_text("not weights")
    for name in ("other", "text", "missing"):
        path = tmp_path / f"{name}.safetensors"
        run = eyeshine("train", "--out", tmp_path / "out", "--imagenet-weights", path)
        assert (run.status, f"{path}: not the model.safetensors" in run.err) == (2, True)
    assert not (tmp_path / "out").exists()


def test_a_network_for_another_size_of_image_is_named(tmp_path, monkeypatch):
    (tmp_path / "matcher_nir.onnx").write_bytes((SHIPPED / "eye_look.onnx").read_bytes())
    monkeypatch.setenv("EYESHINE_MODELS", str(tmp_path))
    with pytest.raises(InputError, match=r"matcher_nir.onnx: takes images of \(1, 32, 32\).*train it again"):
        MATCHERS["nir"].template(np.zeros((136, 112), np.uint8))


def test_muon_takes_the_steps_of_pytorchs_own():
    torch.manual_seed(0)
    start, gradients = torch.randn(24, 40), torch.randn(3, 24, 40)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    optimisers = (
        Muon([{"params": [ours]}], 0.01),
        torch.optim.Muon([theirs], 0.01, adjust_lr_fn="match_rms_adamw"),
    )
    for gradient in gradients:
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()


@pytest.mark.parametrize("band", ["nir", "thermal"])
def test_restyling_moves_no_feature(band):
    torch.manual_seed(0)
    layers, images = torch.full((200, 6, 96, 96), 0.5), torch.ones(200, 1, 96, 96)
    layers[:, :2] = 1
    images[..., 40:43, 60:63], layers[:, 2, 40:43, 60:63] = 0.2, 0.1  # a dark spot on a flat face
    images[..., :8, :] = 0
    styled = Restyler(0)(band, 1000 * images, layers)[:, 0]
    assert styled[-100:, 20, 20].std() > 0.1
    assert np.argwhere(styled.median(0).values.numpy()[10:] < 0.6).mean(0).tolist() == [31, 61]


def test_training_is_seeded_learns_and_exports_what_it_learnt(tmp_path, monkeypatch):
    def batch():
        labels = (torch.rand(16) < 0.5).float()
        images = torch.rand(16, 1, 32, 32)
        images[:, 0, 12:20, 12:20] += labels[:, None, None]
        return images, labels

    def trained(folder):
        torch.manual_seed(0)
        network, job = EyeLookNetwork(), loop.Job(folder, folder, 0, 1.0, lambda *_: None)

        def loss():
            images, labels = batch()
            return torch.nn.functional.binary_cross_entropy_with_logits(network(images), labels)

        loop.train(job, "toy", network, loss, 60, 3e-3)
        return network, job

    (first, job), (second, _), (images, labels) = trained(tmp_path / "a"), trained(tmp_path / "b"), batch()
    assert torch.equal(first(images), second(images))
    loop.export(job, "toy", first, (1, 32, 32))
    monkeypatch.setenv("EYESHINE_MODELS", str(job.out))
    assert ((run_network("toy", images.numpy())[0] > 0) == labels.numpy()).all()


def test_labels_follow_their_pixels_through_a_training_crop():
    image = torch.zeros(2, 1, 40, 60)
    image[:, 0, 17, 33] = 1
    crops = augment.Crops(
        torch.tensor([[30.0, 20]] * 2),
        torch.tensor([0.4, 0.4]),
        torch.tensor([0.5, 0.5]),
        torch.tensor([False, True]),
        (31, 39),
    )
    assert (crops.cut_from(image.numpy()) - crops.cut(image)).abs().max() < 0.04
    for cut, place in zip(
        crops.cut(image)[:, 0].numpy(),
        crops.place(torch.tensor([[[33.0, 17]]] * 2))[:, 0].numpy(),
        strict=True,
    ):
        assert np.abs((np.indices(cut.shape)[::-1] * cut).sum((1, 2)) / cut.sum() - place).max() < 0.05


def test_the_shipped_models_are_small_and_hold_no_paths():
    contents = [path.read_bytes() for path in SHIPPED.glob("*.*")]
    assert sum(map(len, contents)) < 15e6
    assert not any(
        b"site-packages" in content or bytes(Path(__file__).parents[2]) in content for content in contents
    )
