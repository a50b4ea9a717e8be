import pytest

from support import client


@pytest.fixture
def run_session(tmp_path):
    (tmp_path / "home").mkdir()
    return lambda project, *steps, **options: client.run_client_session(
        project.root, tmp_path / "home", list(steps), **options
    )
