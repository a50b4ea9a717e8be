"""Each real built-in formatter, in a repo with its config and an excluded file."""

import json

import pytest

from hookkit.formatting.registry import SUFFIXES
from support import commit_all, require_tools, run_process, snapshot_directory, write_files
from support.formatting import build_dprint_config

DART = 'void main(){print("aaaaaaaaaaaaaaa" + "bbbbbbbbbbbbbbbbbb");}\n'
RUST = "mod child;\nasync fn a(){b();}\n"
# The config files, the suffix, a file before and after, and the name of the excluded file.
REPOS = {
    "dart": (
        {
            "pubspec.yaml": "name: a\nenvironment:\n  sdk: ^3.8.0\n",
            "analysis_options.yaml": "include: package:a/a.yaml\nformatter:\n  page_width: 30\n",
        },
        (
            ".dart",
            DART,
            'void main() {\n  print(\n    "aaaaaaaaaaaaaaa" +\n'
            '        "bbbbbbbbbbbbbbbbbb",\n  );\n}\n',
        ),
        "lib/a.g",
    ),
    "ruff": (
        {"ruff.toml": 'exclude = ["out"]\nformat.quote-style = "single"\n'},
        (".py", 'import os\na="b"\n', "import os\n\na = 'b'\n"),
        "out/a",
    ),
    "black": (
        {
            "pyproject.toml": "[tool.ruff]\n[tool.black]\nskip-string-normalization = true\n"
            "extend-exclude = '''\n/(\n  out  # built\n)/\n'''\n"
        },
        (".py", "a='b'\n", "a = 'b'\n"),
        "out/a",
    ),
    "prettier": (
        {".prettierrc": '{"semi": false}', ".prettierignore": "out\n"},
        (".ts", "let a=1;\n", "let a = 1\n"),
        "out/a",
    ),
    "oxfmt": (
        {".oxfmtrc.json": '{"semi": false, "ignorePatterns": ["out"]}'},
        (".ts", "let a=1;\n", "let a = 1\n"),
        "out/a",
    ),
    "biome": (
        {
            "biome.json": '{"files": {"includes": ["**", "!out"]}, '
            '"javascript": {"formatter": {"quoteStyle": "single"}}}'
        },
        (".js", 'let a="b"\n', "let a = 'b';\n"),
        "out/a",
    ),
    "gofmt": (
        {"go.mod": "module a\n"},
        (".go", "package a\nvar a=1\n", "package a\n\nvar a = 1\n"),
        "vendor/a",
    ),
    "rustfmt": (
        {
            "Cargo.toml": '[workspace.package]\nedition = "2021"\n',
            "src/Cargo.toml": '[package]\nname = "a"\nedition.workspace = true\n'
            '[lib]\npath = "[id] $x/-a b.rs"\n',
            "rustfmt.toml": "tab_spaces = 2\n",
            "src/[id] $x/child.rs": "fn  a(){}\n",
            ".gitignore": "target\n",
        },
        (".rs", RUST, "mod child;\nasync fn a() {\n  b();\n}\n"),
        "target/a",
    ),
    "clang-format": (
        {".clang-format": "PointerAlignment: Left\n", ".clang-format-ignore": "out/*\n"},
        (".cpp", "int  *a;\n", "int* a;\n"),
        "out/a",
    ),
    "shfmt": (
        {".editorconfig": "[*.sh]\nspace_redirects = true\n[out/**]\nignore = true\n"},
        (".sh", "a   >b\n", "a > b\n"),
        "out/a",
    ),
    "terraform": (
        {".terraform.lock.hcl": "", ".gitattributes": "out/** linguist-generated\n"},
        (".tf", "a={b=1}\n", "a = { b = 1 }\n"),
        "out/a",
    ),
    "stylua": (
        {"stylua.toml": 'quote_style = "ForceSingle"\n', ".styluaignore": "out/\n"},
        (".lua", 'a="b"\n', "a = 'b'\n"),
        "out/a",
    ),
    "taplo": (
        {"taplo.toml": 'exclude = ["out/**"]\n[formatting]\ncompact_entries = true\n'},
        (".toml", "a   = 1\n", "a=1\n"),
        "out/a",
    ),
    "dprint": (
        {"dprint.json": build_dprint_config("json", excludes=["out"], useTabs=True)},
        (".json", '{\n"a":1}\n', '{\n\t"a": 1\n}\n'),
        "out/a",
    ),
    "mix": (
        {".formatter.exs": '[inputs: ["*.ex", "src/**/*.ex"], locals_without_parens: [a: 1]]'},
        (".ex", "a  1\nb  1\n", "a 1\nb(1)\n"),
        "out/a",
    ),
    "rubocop": (
        {".rubocop.yml": "AllCops:\n  Exclude: [out/*]\nLayout/IndentationWidth:\n  Width: 4\n"},
        (".rb", 'def a\nunused="b"\nend\n', 'def a\n    unused = "b"\nend\n'),
        "out/a",
    ),
}


def test_every_formatter_has_fixture_repo():
    assert REPOS.keys() == SUFFIXES.keys()


@pytest.mark.parametrize("name", REPOS)
def test_only_edited_file_is_formatted_with_repo_config(create_project, name):
    require_tools(name)
    config, (suffix, before, after), excluded = REPOS[name]
    project = create_project(formatters="auto", log="off")
    edited = f"src/[id] $x/-a b{suffix}"
    write_files(
        project.root,
        {**config, **dict.fromkeys((edited, excluded + suffix, "src/b" + suffix), before)},
    )
    commit_all(project.root)
    expected = {**snapshot_directory(project.root), edited: after.encode()}
    for file in (edited, excluded + suffix):
        assert project.report_edit(file).stdout == ""
    actual = snapshot_directory(project.root)
    assert {
        name: actual[name] for name in actual if not name.startswith(".git/hookkit")
    } == expected


@pytest.mark.parametrize("name", REPOS)
def test_formatter_error_is_reported_and_file_is_unchanged(create_project, name):
    require_tools(name)
    config, (suffix, _, _), _ = REPOS[name]
    project = create_project(formatters="auto")
    if name == "clang-format":  # It accepts any source, so use an invalid config.
        config = {".clang-format": "NoSuchKey: 1\n"}
    if name == "rustfmt":  # The file is unreachable from the package's targets.
        config = {"rustfmt.toml": ""}
    write_files(project.root, {**config, "a" + suffix: "{ ( = '\n"})
    output = json.loads(project.report_edit("a" + suffix).stdout)["hookSpecificOutput"]
    assert output["additionalContext"].startswith(f"{name} could not format a{suffix}")
    assert len(output["additionalContext"]) < 1000
    assert (project.root / f"a{suffix}").read_text() == "{ ( = '\n"


def test_dart_style_is_same_before_and_after_pub_get(create_project):
    require_tools("dart")
    project = create_project(formatters="dart")
    source = f"void main() {{ call({'a' * 40}, {'b' * 40}); }}\n"
    pubspec = "name: a\nenvironment:\n  sdk: '>=3.4.0 <4.0.0'\n"
    write_files(project.root, {"pubspec.yaml": pubspec, "a.dart": source, "b.dart": source})
    project.report_edit("a.dart")
    assert run_process("dart", "pub", "get", "--offline", cwd=project.root).returncode == 0
    assert run_process("dart", "format", "b.dart", cwd=project.root).returncode == 0
    assert (project.root / "a.dart").read_text() == (project.root / "b.dart").read_text() != source


def test_monorepo_uses_nearest_config_and_all_ignore_files(create_project):
    require_tools("prettier", "biome")
    project = create_project(formatters="auto")
    files = ("a/x.js", "a/skip.js", "b/x.js", "c/x.js")
    config = {".prettierignore": "skip.js", "a/.prettierrc": "semi: false", "b/biome.json": "{}"}
    write_files(project.root, {**config, **dict.fromkeys(files, "a( )\n")})
    for name in files:
        project.report_edit(name)
    results = [(project.root / name).read_text() for name in files]
    assert results == ["a()\n", "a( )\n", "a();\n", "a( )\n"]


BIOME_OFF = '{"formatter": {"indentStyle": "space", // lint only\n "enabled": false}}'
PY, JS, LONG_DART = "a=1\n", "a( )\n", f"var a = [{'b' * 45}, {'c' * 45}];\n"


@pytest.mark.parametrize(
    ("files", "before", "after"),
    [
        ({".clang-format": "{}", "a.m": None}, "function y = f(x)\n% Note\ny = x';\nend\n", None),
        ({".clang-format": "{}", "a.m": None}, "#import <a>\nint  a;\n", "#import <a>\nint a;\n"),
        ({"biome.jsonc": BIOME_OFF, ".prettierrc": "semi: false", "a.js": None}, JS, "a()\n"),
        ({"biome.json": '{"json": {"formatter": {"enabled": false}}}', "a.js": None}, JS, "a();\n"),
        ({"ruff.toml": 'exclude = ["x"]', "x/ruff.toml": "", "x/a.py": None}, PY, None),
        ({"ruff.toml": 'include = ["src/**/*.py"]', "x/a.py": None}, PY, None),
        ({"ruff.toml": 'include = ["src/**/*.py"]', "src/a.py": None}, PY, "a = 1\n"),
        ({"pyproject.toml": "[tool.black]\ninclude = 'src/'", "x/a.py": None}, PY, None),
        (
            {"stylua.toml": "", ".styluaignore": "x/", "x/stylua.toml": "", "x/a.lua": None},
            PY,
            None,
        ),
        (
            {"stylua.toml": "", "x/stylua.toml": 'quote_style = "ForceSingle"', "x/a.lua": None},
            'a="b"',
            "a = 'b'\n",
        ),
        ({"ruff.toml": "", "a.py": None}, '"""\nAUTO-GENERATED.\n"""\n' + PY, None),
        (
            {"ruff.toml": "", "a.py": None},
            "# auto-generated ids\n" + PY,
            "# auto-generated ids\na = 1\n",
        ),
        (
            {"go.mod": "", "a.go": None},
            "/*\nA\n*/\n// Code generated. DO NOT EDIT.\npackage  a",
            None,
        ),
        ({"rustfmt.toml": "", "a.rs": None}, "fn  a() {}\r\n", "fn a() {}\r\n"),
        (
            {
                "analysis_options.yaml": "include: package:a/a.yaml\nformatter:\n  page_width: 120",
                "x/analysis_options.yaml": "include: ../analysis_options.yaml",
                "x/pubspec.yaml": "name: x\nenvironment:\n  sdk: ^3.8.0",
                "x/a.dart": None,
            },
            LONG_DART.replace("var a", "var  a"),
            LONG_DART,
        ),
    ],
)
def test_config_and_content_edge_cases(create_project, files, before, after):
    require_tools(
        "clang-format", "biome", "prettier", "ruff", "black", "stylua", "gofmt", "rustfmt", "dart"
    )
    project, edited = create_project(formatters="auto"), list(files)[-1]
    write_files(project.root, {**files, edited: before})
    assert project.report_edit(edited).stdout == ""
    assert (project.root / edited).read_bytes().decode() == (after or before)
