"""Reading one table from a TOML file."""

import pytest

from hookkit.core import toml


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[tool.a]", {}),
        ("tool.a.b = 1", {"b": 1}),
        ("\ufeff[tool.a]\r\nb = '''\r\nc\r\n'''\r\n", {"b": "c\n"}),
        ('tool.a = {\n  b = "\\e",\n}', {"b": "\x1b"}),  # TOML 1.1.
        ("# [tool.a]", None),
        ("tool = 1", None),
        ("[tool.a", None),
        pytest.param("tool.a.b = " + "[" * 5000, None, id="deep nesting"),
    ],
)
def test_read_table(tmp_path, text, expected):
    (tmp_path / "a.toml").write_bytes(text.encode())
    assert toml.read_table(str(tmp_path / "a.toml"), "tool", "a") == expected


def test_missing_file_has_no_root_table(tmp_path):
    assert toml.read_table(str(tmp_path / "a.toml")) is None
