import pytest
from workbenches import served, write_valley


@pytest.fixture(scope="session")
def valley(tmp_path_factory):
    return write_valley(tmp_path_factory.mktemp("valley"))


@pytest.fixture(scope="module")
def client(valley):
    with served(valley) as started:
        yield started
