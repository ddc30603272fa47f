from pathlib import Path

import numpy as np
import torch

from eyeshine.pipeline.networks import SHIPPED, run_network
from eyeshine.pipeline.training import augment, loop
from eyeshine.pipeline.training.paper import EyeLookNetwork


def test_train_writes_every_shipped_model_and_the_pipeline_loads_them(eyeshine, tmp_path, monkeypatch):
    run = eyeshine("train", "--out", tmp_path, "--scale", 0.0005, "--jobs", 1)
    assert (run.status, "landmarks_nir: step" in run.err) == (0, True)
    assert {path.name for path in tmp_path.glob("*.*")} == {path.name for path in SHIPPED.glob("*.*")} - {
        "README.md"
    }
    image = np.random.default_rng(0).random((1, 1, 96, 96))
    shipped = run_network("landmarks_nir", image)[0]
    monkeypatch.setenv("EYESHINE_MODELS", str(tmp_path))
    assert np.abs(run_network("landmarks_nir", image)[0] - shipped).max() > 1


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
