import logging
import os
import sys
from pathlib import Path

import pytest
import torch
import toys
from hypothesis import settings

from waysay import cli
from waysay.data.cities import read_city

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    if item.get_closest_marker("pretrained") and not os.environ.get("WAYSAY_TEST_MODELS"):
        pytest.skip("downloads a model: set WAYSAY_TEST_MODELS=1")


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


@pytest.fixture(scope="session")
def streets(tmp_path_factory):
    return toys.write_streets(tmp_path_factory.mktemp("streets"))


@pytest.fixture(scope="session")
def captions(tmp_path_factory):
    return toys.write_captions(tmp_path_factory.mktemp("captions"))


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return toys.write_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line in this process. Gives its exit status, output and messages."""
    logger = logging.getLogger("waysay")

    def run(*arguments):
        capsys.readouterr()
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["waysay", *map(str, arguments)])
            patch.setattr(logger, "handlers", [])
            patch.setattr(logger, "propagate", True)
            with pytest.raises(SystemExit) as stopped:
                cli.main()
        out, err = capsys.readouterr()
        code = stopped.value.code
        return (1, out, err + code) if isinstance(code, str) else (code or 0, out, err)

    return run
