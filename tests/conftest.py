import os
from pathlib import Path

import pytest
from hypothesis import settings

from waysay.data.cities import read_city

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets. A test that asks for it is skipped where there is none."""
    folder = os.environ.get("WAYSAY_TEST_DATA")
    if not folder:
        pytest.skip("needs public data sets: set WAYSAY_TEST_DATA")
    return Path(folder)


@pytest.fixture(scope="session")
def manhattan(real_data):
    return read_city(real_data / "touchdown_unseen", real_data / "osm/manhattan_pois.txt")
