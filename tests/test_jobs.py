import shutil
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from airfed.errors import InputError
from airfed.federation.job import Job
from airfed.forecasting.model import STARTER_FILE
from airfed.jobs import built_in_jobs, load_job


@pytest.mark.parametrize("name", built_in_jobs())
def test_only_the_default_job_publishes(name):
    assert load_job(name).publish == (name == "default")


def test_changes_override_a_file_saved_on_windows(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes(b"\xef\xbb\xbfrounds = 7\r\nseed = 1\r\ntest_from = 2016-03-01\r\n")

    job = load_job(
        str(path), ["seed=2", "stations=a, b", "compression=none"], ZoneInfo("Asia/Shanghai")
    )

    assert (job.name, job.rounds, job.seed, job.stations) == ("mine", 7, 2, ("a", "b"))
    assert job.test_from == datetime(2016, 2, 29, 16, tzinfo=UTC)
    assert Job.unpack(job.pack()) == job


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("baselin-1", "seed=1", "did you mean 'baseline-1'"),
        ("absent.toml", "seed=1", "absent.toml: No such file"),
        ("default", "round=3", "no key 'round'; did you mean 'rounds'"),
        ("default", "rounds", "KEY=VALUE"),
        ("default", "rounds=0", "rounds: Input should be greater than or equal to 1"),
        ("default", "learning_rate=nan", "learning_rate: Input should be a finite number"),
        ("default", "test_from=2016", "test_from: write a date"),
        ("default", "model=big", "no model 'big'; choose from change-1x128"),
        ("default", "strategy=magic", "'magic' is not installed; choose from adaptive, fedadam"),
        ("default", "validation_fraction=0", "patience needs validation data"),
        (
            "default",
            "model=change-1x32",
            "weights for dense-2x48, not change-1x32; set init=random",
        ),
        ("baseline-1", "init=absent.safetensors", "there is no model file absent.safetensors"),
        ("baseline-1", f"init={__file__}", "is not a model file"),
    ],
)
def test_a_bad_job_is_refused_with_its_cause(name, change, message):
    with pytest.raises(InputError, match=message):
        load_job(name, [change])


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("baseline-1", "strategy=scaffold", "scaffold needs optimizer=sgd"),
        ("fashion-lenet", "strategy=scaffold", "scaffold needs momentum=0"),
        ("fashion-mlp", "strategy=fedsgd epochs=2", "fedsgd needs epochs=1"),
        ("fashion-mlp", "strategy=fedsgd station_rates=1:0.1", "needs no station_rates"),
        ("fashion-mlp", "strategy=adaptive", "set budget_s"),
        ("fashion-mlp", "strategy=fedprox steps=1", "more than one step"),
        ("fashion-mlp", "strategy=fedprox mu=-1", "mu: Input should be greater"),
        ("fashion-mlp", "strategy=median sample_fraction=0.4", "3 or more stations"),
        ("fashion-mlp", "strategy=fedadam close_after=2", "close_after needs strategy=fedavg"),
        ("fashion-mlp", "mu=0.1", "the key 'mu' needs strategy=fedprox"),
        ("fashion-mlp", "steps=5 epochs=2", "not both"),
        ("fashion-mlp", "momentum=0.9", "momentum needs optimizer=sgd"),
        ("fashion-mlp", "station_rates=9:0.1", "'9', which is not among stations"),
        ("fashion-mlp", "publish=true", "fashion needs publish=false"),
        ("fashion-mlp", "alpha=0.1", "needs split=dirichlet"),
        ("fashion-mlp", "split=sizes sizes=5,5", "each of its 5 stations"),
        ("fashion-mlp", "split=labels labels_each=1", "some classes go to no one"),
        ("default", "split=even", "the key 'split' needs task=fashion"),
    ],
)
def test_a_combination_that_cannot_be_right_is_refused(name, changes, message):
    with pytest.raises(InputError, match=message):
        load_job(name, changes.split())


def test_a_strategy_brings_what_it_requires_and_its_defaults():
    job = load_job("fashion-cnn", ["strategy=adaptive", "budget_s=9", "phi=0.5"])

    assert (job.optimizer, job.learning_rate) == ("sgd", 0.05)
    assert (job.options["phi"], job.options["probe"], job.options["split"]) == (0.5, 32, "even")
    assert Job.unpack(job.pack()) == job


def test_an_empty_file_is_not_taken_for_the_defaults(tmp_path):
    (tmp_path / "job.toml").touch()

    with pytest.raises(InputError, match="sets nothing"):
        load_job(str(tmp_path / "job.toml"))


def test_pretrained_weights_have_a_rate_of_their_own_unless_one_is_set():
    changes = (["init=random"], [], ["learning_rate=0.5"])

    assert [load_job("default", one).learning_rate for one in changes] == [0.003, 0.0003, 0.5]


def test_a_job_file_finds_its_weights_beside_itself(tmp_path):
    shutil.copy(STARTER_FILE, tmp_path / "mine.safetensors")
    (tmp_path / "job.toml").write_text('init = "mine.safetensors"')

    assert load_job(str(tmp_path / "job.toml")).init == str(tmp_path / "mine.safetensors")


def test_a_misspelt_key_is_reported_even_where_it_would_not_apply(tmp_path):
    (tmp_path / "job.toml").write_text("[pretrained]\nlearning_rat = 0.1")

    with pytest.raises(InputError, match="did you mean 'learning_rate'"):
        load_job(str(tmp_path / "job.toml"))
