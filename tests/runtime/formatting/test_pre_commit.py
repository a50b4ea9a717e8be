"""A repo's pre-commit config determines the formatter, its version, its style and its files."""

import json
import shutil

import pytest

from hookkit.formatting.pre_commit import CONFIG, Hook
from hookkit.formatting.pre_commit_config import read_formatter_hooks
from support import commit_all, require_tools, run_git_command, run_process, write_files


def build_config(hook, rev="main", repo="https://example.com/hooks", header=""):
    return f"{header}repos:\n- repo: {repo}\n  rev: {rev}\n  hooks:\n  - {hook}\n"


def parse_hooks(directory, text):
    write_files(directory, {CONFIG: text})
    return [
        Hook(str(directory), definition)
        for definition in read_formatter_hooks(str(directory / CONFIG))
    ]


def format_with_hook(project, name, text, **options):
    write_files(project.root, {name: text})
    project.report_edit(name, **options)
    return (project.root / name).read_text()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_config("id: ruff-format", "v0.4.4"), [("ruff", "0.4.4")]),
        (build_config("id: ruff", "v0.4.4"), []),
        (build_config("id: ruff-check", "v0.4.4"), []),
        (build_config("id: black", "8fe6270  # frozen: 24.1.0"), [("black", "24.1.0")]),
        (build_config("id: black", "8fe6270"), [("black", "")]),
        (
            "\ufeff" + build_config("id: black", '"24.1.0"').replace("\n", "\r\n"),
            [("black", "24.1.0")],
        ),
        (
            build_config(
                "{id: prettier, additional_dependencies: [prettier@2.8.8]}", "v4.0.0-alpha.8"
            ),
            [("prettier", "2.8.8")],
        ),
        (build_config("id: biome-check", "v0.6.1"), [("biome", "")]),
        (build_config("id: terraform_fmt", "v1.96.1"), [("terraform", "")]),
        (build_config("id: clang-format", "v1.3.5"), [("clang-format", "")]),
        (
            build_config("id: clang-format", "v18.1.8", "a/mirrors-clang-format"),
            [("clang-format", "18.1.8")],
        ),
        (build_config("{id: tidy, entry: uv run ruff format}", "", "local"), [("ruff", "")]),
        (build_config("{id: lint, entry: uv run ruff check}", "", "local"), []),
        (build_config("{id: tidy, entry: cargo +nightly fmt --}", "", "local"), [("rustfmt", "")]),
        (
            build_config("{id: tidy, entry: npx prettier@3.1.0 -w}", "", "local"),
            [("prettier", "3.1.0")],
        ),
        ("", []),
    ],
)
def test_formatters_and_pinned_versions_are_parsed(tmp_path, text, expected):
    assert [(hook.formatter, hook.version) for hook in parse_hooks(tmp_path, text)] == expected


@pytest.mark.parametrize(
    ("hook", "style"),
    [
        ("{id: black, args: [--check, -l, 79, -S, src]}", ["-l", "79", "-S"]),
        ("{id: black, args: [-l120]}", ["-l", "120"]),
        ("{id: shfmt, args: [-w, -i, '2', -ci, -l]}", ["-i", "2", "-ci"]),
        ("{id: prettier, args: [--write, --plugin=a, --tab-width, 4]}", ["--tab-width=4"]),
        ("{id: clang-format, args: [-i, --style=Google]}", ["--style=Google"]),
    ],
)
def test_only_style_options_are_forwarded(tmp_path, hook, style):
    assert parse_hooks(tmp_path, build_config(hook))[0].style == style


def test_hook_selects_only_configured_types(tmp_path):
    [hook] = parse_hooks(tmp_path, build_config("{id: prettier, types_or: [yaml, markdown, css]}"))
    names = ("a.yml", "a.md", "a.css", "a.ts", "a.json")
    assert [name for name in names if hook.selects(f"{tmp_path}/{name}")] == list(names[:3])


def test_pre_commit_hook_takes_precedence_and_applies_excludes(create_project):
    require_tools("ruff", "black")
    project = create_project(formatters="auto")
    hook = "{id: ruff-format, exclude: _pb2, args: [--config, conf/style.toml]}"
    files = {"pyproject.toml": "[tool.black]\n", "conf/style.toml": 'format.quote-style = "single"'}
    write_files(project.root, {CONFIG: build_config(hook, header="exclude: ^old/\n"), **files})
    commit_all(project.root)
    assert format_with_hook(project, "src/a.py", 'a="b"\n') == "a = 'b'\n"
    assert format_with_hook(project, "src/a_pb2.py", "a=1\n") == "a=1\n"
    assert format_with_hook(project, "old/a.py", "a=1\n") == "a=1\n"
    write_files(project.root, {CONFIG: build_config("id: ruff-check")})
    assert format_with_hook(project, "old/b.py", "a='b'\n") == 'a = "b"\n'


def test_mismatched_version_is_skipped_and_version_is_cached(create_project):
    require_tools("ruff")
    project = create_project(formatters="auto")
    ruff_path, call_log = shutil.which("ruff"), project.root.parent / "asked"
    spy = f'#!/bin/sh\n[ "$1" = --version ] && echo >> "{call_log}"\nexec "{ruff_path}" "$@"\n'
    write_files(
        project.root, {CONFIG: build_config("id: ruff-format", "v0.1.2"), ".venv/bin/ruff": spy}
    )
    (project.root / ".venv/bin/ruff").chmod(0o755)
    commit_all(project.root)
    assert format_with_hook(project, "a.py", "a=1\n") == "a=1\n"
    assert "pins ruff 0.1.2" in project.run_cli("explain", "--file", "a.py").stdout
    report = " ".join(project.run_cli("doctor").stdout.split())
    assert "pins ruff 0.1.2" in report
    assert "pre-commit install-hooks" in report
    series = run_process(ruff_path, "--version").stdout.split()[1].rpartition(".")[0]
    write_files(project.root, {CONFIG: build_config("id: ruff-format", f"v{series}.999")})
    assert format_with_hook(project, "b.py", "a=1\n") == "a = 1\n"
    assert call_log.read_text() == "\n"


def test_doctor_reports_line_of_invalid_config(create_project):
    project = create_project(formatters="auto")
    write_files(project.root, {CONFIG: "repos:\n- repo: a\n  hooks: *missing\n"})
    assert f"{CONFIG}: line 3" in project.run_cli("doctor").stdout


@pytest.mark.parametrize("in_manifest", [False, True])
def test_pre_commit_installation_is_used(create_project, tmp_path, in_manifest):
    require_tools("pre-commit", "npm", "prettier")
    # The pinned prettier is a local package, so that nothing is downloaded.
    package = {"name": "prettier", "version": "1.0.0", "bin": {"prettier": "cli.js"}}
    script = '#!/usr/bin/env node\nconsole.log("// by the pinned copy");\n'
    write_files(tmp_path / "tool", {"package.json": json.dumps(package), "cli.js": script})
    (tmp_path / "tool/cli.js").chmod(0o755)
    dependencies = {"additional_dependencies": [str(tmp_path / "tool")]}
    manifest = {"id": "prettier", "name": "a", "entry": "prettier", "language": "node"}
    manifest |= {"language_version": "system", **(dependencies if in_manifest else {})}
    source = tmp_path / "mirror"
    files = {
        ".pre-commit-hooks.yaml": [manifest],
        "package.json": {"name": "a", "version": "0.0.0"},
    }
    write_files(source, {name: json.dumps(value) for name, value in files.items()})
    commit_all(source)
    run_git_command(source, "tag", "v1.0.0")
    project = create_project(formatters="auto")
    hook = json.dumps({"id": "prettier", **({} if in_manifest else dependencies)})
    write_files(project.root, {CONFIG: build_config(hook, "v1.0.0", source)})
    commit_all(project.root)
    env = {"XDG_CACHE_HOME" if in_manifest else "PRE_COMMIT_HOME": str(tmp_path / "store")}
    assert format_with_hook(project, "a.js", "a( )\n", env=env) == "a( )\n"
    offline = {"npm_config_offline": "true", "npm_config_audit": "false"}
    completed_process = run_process(
        "pre-commit", "install-hooks", cwd=project.root, env=env | offline
    )
    assert completed_process.returncode == 0, completed_process.stdout + completed_process.stderr
    assert format_with_hook(project, "b.js", "a( )\n", env=env) == "// by the pinned copy\n"
    assert "pins" not in project.run_cli("doctor", env=env).stdout
