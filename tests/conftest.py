import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require():
    """Skip a test whose data or program is absent, except in CI, where that is a failure."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is absent")
        return present

    return check


@pytest.fixture(scope="session")
def shared_data(require):
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    require(folder.is_dir(), "../shared/data")
    return folder
