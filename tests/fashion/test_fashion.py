import gzip
import struct
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageOps

from airfed.errors import InputError
from airfed.fashion.idx import CLASSES, DEBIAN_FOLDER, read_set
from airfed.fashion.task import FashionTask
from airfed.jobs import load_job
from airfed.learning.network import Network
from airfed.learning.plugins import task_for
from airfed_lab.classifying import read_picture
from airfed_lab.freezing import freeze
from airfed_lab.modes import simulate_frozen
from tests.support.needs import missing
from tests.support.running import airfed, airfed_json


@pytest.fixture(scope="module")
def real():
    if not DEBIAN_FOLDER.is_dir():
        missing("dataset-fashion-mnist is not installed")
    return read_set(DEBIAN_FOLDER, "t10k")


def write_set(folder, name, images, labels):
    for kind, array in (("images-idx3", images), ("labels-idx1", labels)):
        header = struct.pack(f">{1 + array.ndim}I", 0x800 + array.ndim, *array.shape)
        (folder / f"{name}-{kind}-ubyte").write_bytes(header + array.astype(np.uint8).tobytes())


@pytest.fixture
def numbered(tmp_path, monkeypatch):
    """1,000 images for training and 100 for tests, whose first two pixels spell their row."""
    for name, count in (("train", 1000), ("t10k", 100)):
        images = np.zeros((count, 28, 28))
        images[:, 0, 0], images[:, 0, 1] = np.divmod(np.arange(count), 100)
        write_set(tmp_path, name, images, np.arange(count) % 10)
    monkeypatch.setenv("AIRFED_DATASET_DIR", str(tmp_path))
    return tmp_path


def dealt(*changes):
    return list(freeze(load_job("fashion-mlp", changes), []).values())


def rows(shares, *splits):
    images = np.concatenate([share[f"{split}/images"] for share in shares for split in splits])
    return sorted(images[:, 0, :2].astype(int) @ [100, 1])


def counts(shares):
    return np.array([np.bincount(share["train/labels"], minlength=10) for share in shares])


@pytest.mark.parametrize("split", ["even", "dirichlet", "labels"])
def test_a_split_gives_every_image_to_one_station_and_one_use(numbered, split):
    shares = dealt(f"split={split}", "validation_fraction=0.1")

    assert rows(shares, "train", "validation") == list(range(1000))
    assert rows(shares, "test") == list(range(100))
    assert len(rows(shares, "validation")) == pytest.approx(100, abs=3)
    assert all((s["train/images"][:, 0, 1] % 10 == s["train/labels"]).all() for s in shares)


def test_splits_have_the_shapes_that_they_promise(numbered):
    assert counts(dealt()).sum(axis=1).tolist() == [200] * 5
    sized = dealt("split=sizes", "sizes=100, 50,400,50,1")
    assert counts(sized).sum(axis=1).tolist() == [100, 50, 400, 50, 1]
    assert len(set(rows(sized, "train"))) == 601
    few = counts(dealt("split=labels", "labels_each=4"))
    assert (few[0].tolist(), few[2].tolist()) == ([50] * 4 + [0] * 6, [50, 50] + [0] * 6 + [50, 50])
    spreads = [counts(dealt("split=dirichlet", f"alpha={a}")).std() for a in (0.05, 0.5, 1000)]
    assert all(wider > narrower for wider, narrower in pairwise([*spreads, 0]))
    assert spreads[-1] < 1


def test_only_the_split_seed_changes_the_split(numbered):
    first, other_run, other_split = (
        rows(dealt(c)[:1], "train") for c in ("seed=0", "seed=1", "split_seed=1")
    )

    assert first == other_run != other_split


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-1], "is damaged"),
        (lambda data: data + b"0", "is damaged"),
        (lambda data: b"", "is damaged"),
        (gzip.compress, "is not IDX data"),
        (lambda data: data[:4] + b"\xff" * 4 + data[8:], "may have 1 to 1,000,000"),
    ],
    ids=["short", "long", "empty", "misnamed", "huge"],
)
def test_a_bad_file_is_refused_by_name(numbered, spoil, message):
    path = numbered / "train-images-idx3-ubyte"
    path.write_bytes(spoil(path.read_bytes()))

    with pytest.raises(InputError, match=f"train-images-idx3-ubyte.* {message}"):
        dealt()


@pytest.mark.parametrize("model", FashionTask.models)
def test_every_model_learns_real_images(real, model):
    job = load_job("fashion-mlp", [f"model={model}", "steps=40", "learning_rate=0.003"])
    network, task = Network(job), task_for(job)
    examples = task.examples({"train/images": real[0], "train/labels": real[1]}, "train")
    held_out = examples.taken(np.arange(300))

    trained = network.fit(network.weights(), examples.taken(np.arange(300, 2000)), 0.003, seed=0)

    score = task.score(network.predict(trained.model, held_out.inputs), held_out)
    assert task.metrics(score)["accuracy"] > 0.35


def test_the_published_models_have_their_sizes():
    sizes = [Network(load_job(f"fashion-{name}")).weights().values() for name in ("mlp", "lenet")]

    assert [sum(array.size for array in own) for own in sizes] == [785 * 128 + 129 * 10, 44_426]


def test_a_trained_classifier_names_pictures_however_they_were_saved(real, tmp_path):
    trouser = Image.fromarray(real[0][real[1] == CLASSES.index("Trouser")][0])
    trouser.save(tmp_path / "plain.png")
    photo = ImageOps.expand(ImageOps.invert(trouser).resize((280, 280)), (200, 40, 90, 10), 250)
    sideways = Image.Exif()
    sideways[0x0112] = 6
    photo.rotate(90, expand=True).convert("RGB").save(tmp_path / "photo.jpg", exif=sideways)
    job = ["--job=fashion-mlp", "--stations=2", "--set=rounds=2", "--set=steps=100", "--cores=1"]

    summary = airfed_json("simulate", *job, "--out", tmp_path / "model")
    found = airfed_json("classify", *tmp_path.glob("p*"), "--model", tmp_path / "model")

    assert (summary["stations"], summary["test"]["images"]) == (2, 10_000)
    assert summary["test"]["accuracy"] > 0.7
    assert [image["label"] for image in found["images"]] == ["Trouser"] * 2


def test_transparency_and_16_bits_give_the_same_pixels(tmp_path):
    pixels = np.zeros((28, 28), np.uint8)
    pixels[4:20, 8:20] = 200
    Image.fromarray(pixels.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([0 * pixels, pixels])).save(tmp_path / "clear.png")

    assert all((read_picture(path) == pixels).all() for path in tmp_path.iterdir())
    with pytest.raises(InputError, match="as a picture"):
        read_picture(tmp_path / "absent.png")


def test_stations_too_small_to_train_are_named(numbered):
    job = load_job("fashion-mlp", ["split=sizes", "sizes=100,100,100,100,1", "rounds=1"])

    assert list(simulate_frozen(job, freeze(job, [])).summary.declined) == ["5"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("demo", "is for forecasts of air"),
        ("simulate --predictions {0}/out.csv", "--predictions is for forecasts"),
        ("simulate --data {0}", "has no IDX file train-images"),
    ],
)
def test_what_has_no_meaning_for_images_is_refused(tmp_path, command, message):
    result = airfed(*command.format(tmp_path).split(), "--job=fashion-mlp")

    assert (result.returncode, message in result.stderr) == (2, True)
