import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder with other people's data: `tu/` and `files/`. It is not part of the project."""
    folder = os.environ.get("MDIDM_TEST_DATA")
    if not folder or not Path(folder, "tu").is_dir():
        pytest.skip("set MDIDM_TEST_DATA to a folder with tu/*.zip and files/ to test on real data")
    return Path(folder)
