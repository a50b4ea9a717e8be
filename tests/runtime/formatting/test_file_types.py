"""Which tool formats a file type, and how, checked with the real tools."""

import json
import select
import socket

import pytest

from support import require_tools, run_process, write_files
from support.formatting import build_dprint_config, run_formatter

MARKDOWN = "*  a\n\n```python\na=1\n```\n"
ONLY_PROSE = "- a\n\n```python\na=1\n```\n"
ONLY_CODE = "*  a\n\n```python\na = 1\n```\n"
PRETTIER_DEPENDENCY = {"package.json": '{"devDependencies": {"prettier": "^3"}}'}
SINGLE_QUOTES = {".prettierrc": "singleQuote: true"}
ON, OFF = {"formatter": {"enabled": True}}, {"formatter": {"enabled": False}}
SAMPLES = {
    "a.js": "a( )\n",
    "x/a.js": "a( )\n",
    "a.webmanifest": '{"a":1}\n',
    "a.scss": "a{b:c}\n",
    "a.md": "*  a\n",
    "a.yml": "a:   1\n",
    "a.html": "<p   >a</p>\n",
    "a.grit": "`a`   =>   `b`\n",
}


def format_new_file(project, name, text):
    write_files(project.root, {name: text})
    assert project.report_edit(name).stdout == ""
    return (project.root / name).read_text()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {**OFF, "css": ON, "markdown": ON, "html": ON},
        {"javascript": OFF, "yaml": OFF},
        {**OFF, "overrides": [{"includes": ["x/**"], "javascript": ON}]},
        {"extends": ["./base.json"], "yaml": ON},
    ],
)
def test_biome_result_matches_direct_run(create_project, tmp_path, settings):
    require_tools("biome")
    project, reference = create_project(formatters="auto"), tmp_path / "reference"
    config = {"biome.json": json.dumps(settings), "base.json": json.dumps(OFF)}
    write_files(project.root, config)
    write_files(reference, {**config, **SAMPLES})
    assert run_process("biome", "format", "--write", ".", cwd=reference).returncode == 0
    expected = {name: (reference / name).read_text() for name in SAMPLES}
    assert expected != SAMPLES
    assert {n: format_new_file(project, n, text) for n, text in SAMPLES.items()} == expected


@pytest.mark.parametrize(
    ("config", "name", "source", "expected"),
    [
        ({"ruff.toml": ""}, "a.md", MARKDOWN, ONLY_CODE),
        ({"ruff.toml": 'format.exclude = ["*.md"]'}, "a.md", MARKDOWN, MARKDOWN),
        ({"x/ruff.toml": "", **SINGLE_QUOTES}, "x/a.md", MARKDOWN, ONLY_PROSE),
        ({"biome.json": "{}", **SINGLE_QUOTES}, "a.yml", 'a:  "b"\n', "a: 'b'\n"),
        (
            {"biome.json": json.dumps({"yaml": ON}), **SINGLE_QUOTES},
            "a.yml",
            'a:  "b"\n',
            'a: "b"\n',
        ),
        (
            {"biome.json": json.dumps({"javascript": OFF}), **SINGLE_QUOTES},
            "a.js",
            'a("b")\n',
            "a('b');\n",
        ),
        (SINGLE_QUOTES, "a.markdown", "*  a\n", "- a\n"),
        (SINGLE_QUOTES, "a.markdown", "*  {% a %}\n", "*  {% a %}\n"),
        ({".oxfmtrc.json": "{}"}, "a.pcss", "a{b:c}\n", "a {\n  b: c;\n}\n"),
        ({".clang-format": "{}"}, "a.cppm", "int  a;\n", "int a;\n"),
        ({".clang-format": "{}"}, "a.java", "int  a;\n", "int  a;\n"),
        ({".clang-format": "Language: Java"}, "a.java", "int  a;\n", "int a;\n"),
        ({".editorconfig": "[*]\nspace_redirects = true"}, "a.zsh", "a  ${(U)b}\n", "a ${(U)b}\n"),
        ({".terraform-version": ""}, "a.tfmock.hcl", "a=1\n", "a = 1\n"),
        ({".rubocop.yml": ""}, "Gemfile", 'gem  "a"\n', 'gem "a"\n'),
        ({".rubocop.yml": ""}, "a.rb", f"a  = :{'b' * 130}\n", f"a = :{'b' * 130}\n"),
        ({".rubocop.yml": "Layout:\n  Enabled: false"}, "a.rb", "a=1\n", "a=1\n"),
        ({".formatter.exs": '[excludes: ["a.*"]]'}, "a.exs", "a=1\n", "a=1\n"),
        ({".formatter.exs": '[inputs: ["b.exs"] ++ ["a.exs"]]'}, "a.exs", "a=1\n", "a = 1\n"),
        ({".formatter.exs": "[]"}, "a.heex", "<p  >a</p>\n", "<p  >a</p>\n"),
    ],
)
def test_config_selects_formatter(create_project, config, name, source, expected):
    require_tools("ruff", "biome", "prettier", "oxfmt", "clang-format", "shfmt", "terraform")
    require_tools("rubocop", "mix")
    project = create_project(formatters="auto")
    write_files(project.root, config)
    assert format_new_file(project, name, source) == expected


def test_older_biome_skips_markdown(tmp_path):
    write_files(tmp_path, {"biome.json": "{}"})
    assert run_formatter("biome", tmp_path, "a.md", MARKDOWN, program="biome-1") == MARKDOWN


@pytest.mark.parametrize(
    ("config", "is_formatted"),
    [
        (PRETTIER_DEPENDENCY, False),
        ({"x/package.json": PRETTIER_DEPENDENCY["package.json"]}, False),
        ({"package.json": '{"prettier": {}}'}, True),
        (SINGLE_QUOTES, True),
    ],
)
def test_prettier_requires_config_when_dprint_is_configured(create_project, config, is_formatted):
    require_tools("dprint", "prettier")
    project = create_project(formatters="auto")
    write_files(project.root, {**config, "dprint.json": build_dprint_config("json")})
    assert format_new_file(project, "x/a.js", "a( )\n") == ("a();\n" if is_formatted else "a( )\n")
    # Prettier would join these lines.
    assert format_new_file(project, "x/a.json", "[\n1]\n") == "[\n  1\n]\n"


def test_dprint_uses_plugins_of_extended_config(create_project):
    require_tools("dprint")
    project = create_project(formatters="auto")
    config = '{"extends": "base.json", // Shared.\n}'
    write_files(
        project.root, {".dprint.jsonc": config, "base.json": build_dprint_config("markdown")}
    )
    assert format_new_file(project, "a.md", MARKDOWN) == ONLY_PROSE


def test_dprint_preserves_unedited_lines(create_project):
    require_tools("dprint")
    project = create_project(formatters="auto")
    before = '{\n"a":1,\n  "b": 2\n}\n'
    config = build_dprint_config("json")
    write_files(project.root, {"dprint.json": config, "a.json": before.replace(": 2", ":3")})
    assert project.report_edit("a.json", before=before).stdout == ""
    assert (project.root / "a.json").read_text() == before.replace("2", "3")


def test_dprint_downloads_no_plugin(create_project):
    require_tools("dprint")
    project = create_project(formatters="auto")
    with socket.create_server(("127.0.0.1", 0)) as server:
        config = {"plugins": [f"http://127.0.0.1:{server.getsockname()[1]}/json-1.0.wasm"]}
        write_files(project.root, {"dprint.json": json.dumps(config), "a.json": "[ ]\n"})
        assert "dprint install" in project.report_edit("a.json").stdout
        assert select.select([server], [], [], 0)[0] == []


def test_mix_compiles_plugin_for_subdirectory(create_project):
    require_tools("mix")
    project = create_project(formatters="auto")
    files = {
        "mix.exs": "defmodule A.MixProject do\nuse Mix.Project\n"
        'def project, do: [app: :a, version: "1.0.0"]\nend\n',
        "lib/upcase.ex": "defmodule Upcase do\n"
        'def features(_), do: [extensions: [".heex"]]\n'
        "def format(text, _), do: String.upcase(text)\nend\n",
        ".formatter.exs": '[subdirectories: ["web"]]',
        "web/.formatter.exs": '[plugins: [Upcase], inputs: ["*.heex"]]',
    }
    write_files(project.root, files)
    assert format_new_file(project, "web/a.heex", "abc\n") == "ABC\n"
