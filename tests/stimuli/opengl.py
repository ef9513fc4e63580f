"""The fixture for tests that draw faces."""

import pytest

from stimuli.errors import UserError
from tests.support import unavailable


@pytest.fixture(scope="session")
def opengl():
    from stimuli.render import open_context

    try:
        open_context().release()
    except UserError as error:
        unavailable(str(error))
