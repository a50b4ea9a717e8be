"""The minimal YAML parser matches PyYAML, which pre-commit uses."""

import pytest
import yaml

from hookkit.formatting import simple_yaml

CONFIG = r"""---
# A comment: with a colon.
ci: {autofix_prs: false, skip: [a, "b, c"]}
exclude: &generated |
  (?x)^(
      docs/.*|  # Not a YAML comment.

      vendor/
  )$
files:
repos:
-   repo: https://example.com/a#b
    rev: 'v1.0'  # frozen: it''s
    hooks:
    -   id: one
        name: It's two
          lines long
        exclude: *generated
        args: [--line-length=100, -l, '9''9', "a\\.b\u00e9",
               --x=a:b,  # Why.
        ]
    - {id: two, args: [], "files": '\.py$'}
    -
        "id" : three
        entry: >-
            ruff
            format
        files: ^a[bc]{1,2}/
        exclude: "(?x)^(a|
            b|\
            c)"
        args:
          - -i
          - 2
-   repo: local
"""


@pytest.mark.parametrize("text", [CONFIG, "a: >\n  b\n    c\n  d\ne: |-\n  f\n...\n", "- - a\n- b"])
def test_result_matches_pyyaml(text):
    assert simple_yaml.loads(text) == yaml.load(text, yaml.BaseLoader)


@pytest.mark.parametrize("flow", [False, True, None])
@pytest.mark.parametrize("quotes", [None, "'", '"'])
def test_every_pyyaml_output_style_is_parsed(flow, quotes):
    value = {"repos": [{"rev": "v1", "hooks": [{"id": "a b", "args": ["-l", "^a[b]: #", "it's"]}]}]}
    assert (
        simple_yaml.loads(yaml.dump(value, default_flow_style=flow, default_style=quotes)) == value
    )


def test_merge_key_adds_missing_keys():
    text = "- &base\n  a: b\n  c: d\n- <<: *base\n  c: e\n"
    assert simple_yaml.loads(text) == yaml.safe_load(text)


def test_truncated_input_parses_or_raises_value_error():
    error_count = 0
    for size in range(len(CONFIG)):
        try:
            simple_yaml.loads(CONFIG[:size])
        except ValueError:
            error_count += 1
    assert 0 < error_count < len(CONFIG)
