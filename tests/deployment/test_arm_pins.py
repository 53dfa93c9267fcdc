import re

import pytest

from scripts.arm_check import (
    BUDGETS_MB,
    CONSTRAINTS,
    IMAGES,
    CheckError,
    check_image,
    requirements_by_service,
)

pytestmark = pytest.mark.containers

REQUIREMENTS = requirements_by_service()


@pytest.fixture
def check_with(tmp_path):
    """Checks a service as if it required just this package."""

    def check(service, package):
        requirements = tmp_path / "requirements.txt"
        requirements.write_text(f"{package}\n")
        return check_image(service, requirements, CONSTRAINTS, tmp_path / "packages")

    return check


@pytest.mark.parametrize("service", sorted(REQUIREMENTS.keys() | BUDGETS_MB.keys()))
def test_an_images_packages_suit_a_pi(service):
    image = check_image(service, REQUIREMENTS[service], CONSTRAINTS, IMAGES / service)

    assert image.faults == []


def test_a_torch_that_brings_cuda_to_arm_is_refused(tmp_path):
    # Only Arm's pin changes, so this also shows that markers are evaluated for Arm.
    pins = re.sub(r'torch==\S+(?= ; .* == "aarch64")', "torch==2.11.0", CONSTRAINTS.read_text())
    constraints = tmp_path / "constraints.txt"
    constraints.write_text(pins)

    image = check_image("client", REQUIREMENTS["client"], constraints, tmp_path / "packages")

    assert "torch==2.11.0" in image.pins
    assert "nvidia-cudnn" in image.faults[0]
    assert not (tmp_path / "packages").exists()


def test_torch_outside_the_client_is_refused(check_with):
    assert check_with("monitor", "torch").faults == [
        "monitor would hold torch, which only the client may"
    ]


def test_an_image_over_its_budget_is_refused(check_with):
    (fault,) = check_with("acquisition", "pandas").faults

    assert f"over its {BUDGETS_MB['acquisition']} MB budget" in fault


def test_a_pin_with_no_wheel_for_arm_is_refused(check_with):
    with pytest.raises(CheckError, match="wheels"):
        check_with("monitor", "ujson==1.35")
