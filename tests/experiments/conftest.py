import pytest

from tests.experiments.desktop import virtual_desktop


@pytest.fixture
def desktop(opengl, tmp_path_factory):
    with virtual_desktop(tmp_path_factory.mktemp("display")) as started:
        yield started
