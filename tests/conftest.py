from contextlib import closing

import pytest
from hypothesis import settings

from tests.support.rig import Rig

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no worker is left alone with them at the end."""
    items.sort(
        key=lambda item: (item.path.name != "test_kills.py", item.path.parent.name != "system")
    )


@pytest.fixture
def rig(tmp_path):
    with closing(Rig(tmp_path / "data")) as rig:
        yield rig
