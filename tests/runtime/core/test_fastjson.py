"""fastjson matches the json module's results, without importing it for valid UTF-8 input."""

import json
import sys
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookkit.core import fastjson

VALUES = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(-1e30, 1e30), st.text()),
    lambda children: st.lists(children) | st.dictionaries(st.text(), children),
    max_leaves=10,
)


@given(VALUES, st.booleans())
def test_utf8_json_is_parsed_without_json_module(value, escaped):
    data = f" {json.dumps(value, ensure_ascii=escaped, indent=1)}\r\n".encode()
    with mock.patch.dict(sys.modules, json=None):  # Importing it now fails.
        assert fastjson.loads(data) == value


@given(VALUES, st.sampled_from(["utf-8-sig", "utf-16", "utf-32"]))
def test_other_encodings_are_parsed(value, encoding):
    assert fastjson.loads(json.dumps(value, ensure_ascii=False).encode(encoding)) == value


@given(VALUES)
def test_dumps_matches_json_module(value):
    assert fastjson.dumps(value) == json.dumps(value)


@pytest.mark.parametrize("text", [b"", b"{", b'{"a": 1,}', b"[1] 2", b'"\x01"', b"\xff", b"nul"])
def test_invalid_json_raises_value_error(text):
    with pytest.raises(ValueError):
        fastjson.loads(text)


@pytest.mark.parametrize(
    ("text", "explanation"),
    [
        (b"{\n<<<<<<< HEAD", "line 2, column 1: a merge-conflict marker."),
        (b"{ // a\n}", "line 1, column 3: a comment, which JSON does not allow."),
        (b'{"a": 1, }', "a trailing comma, which JSON does not allow."),
        (b"[1,\n]", "a trailing comma, which JSON does not allow."),
        (b"[1, a]", "Expecting value."),
        (b'{"a": }', "Expecting value."),
        (b"{'a': 1}", 'a quote that is not a plain ".'),
        (b'"a', "Unterminated string starting."),
        (b" \n", "the file is empty."),
        (b'"caf\xe9"', "it is not UTF-8 text. Save it as UTF-8."),
        (b'{"a": 1, "b": 2, "b": 3}', 'the key "b" appears twice in one object.'),
    ],
)
def test_parse_error_is_explained(text, explanation):
    with pytest.raises(ValueError) as exception_info:
        fastjson.loads(text, fastjson.reject_duplicate_keys)
    assert fastjson.explain_error(exception_info.value).endswith(explanation)


def test_a_long_document_with_unique_keys_is_read_without_the_json_module():
    value = {str(number): number for number in range(300)}
    data = json.dumps(value).encode()
    with mock.patch.dict(sys.modules, json=None):
        assert fastjson.loads(data, fastjson.reject_duplicate_keys) == value
