import pytest


@pytest.fixture
def files(tmp_path):
    """Writes texts or bytes under `in`, by relative path, and returns that folder."""

    def write(contents):
        for name, content in contents.items():
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "in"

    return write
