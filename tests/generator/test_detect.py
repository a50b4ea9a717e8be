"""Check detection, and the serialisation of checks in the `stop_commands` answer."""

import json

import pytest

from claude_hooks import GenerationError
from claude_hooks.check import Check, join_checks, split_checks
from claude_hooks.detect import detect_checks
from claude_hooks.merge import merge_policy
from hookkit.core.patterns import PathPatterns
from support import (
    Project,
    regenerate_project,
    require_tools,
    run_git_command,
    run_process,
    snapshot_directory,
    write_files,
)

RUFF, PY = "ruff check --no-fix --no-fix-only --force-exclude {files}", "*.{py,pyi,ipynb}"
JS = "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro}"
OXLINT = '{"ignorePatterns": ["gen"], "rules": {"no-debugger": "error"}}'
PRE_COMMIT = "pre-commit run --files {files}"
LEFTHOOK = r"printf '%s\0' {files} | lefthook run pre-commit --no-auto-install --files-from-stdin"
PNPM = "pnpm_config_verify_deps_before_run=false pnpm"
SDK = {
    "pyproject.toml": "[tool.ruff]\n[tool.mypy]",
    "src/sdk/__init__.py": "",
    "tests/conftest.py": "",
    "e2e-tests/conftest.py": "",
}
CI = {".github/workflows/a.yml": "- run: |\n    ruff check src/ tests/\n- run: mypy src/\n"}


def build_package(**scripts):
    return json.dumps({"scripts": scripts})


def build_hook_config(*entries):
    text = "repos:\n- repo: local\n  hooks:\n" + "".join(f"  - id: {e}\n" for e in entries)
    return {".pre-commit-config.yaml": text}


MONOREPO = {
    "api/pyproject.toml": "[tool.ruff]\n[tool.pytest.ini_options]",
    "app/pubspec.yaml": "name: a",
    "web/package.json": build_package(test="a"),
    "web/node_modules/a/package.json": build_package(test="a"),
    "examples/a/go.mod": "",
}


def list_checks(repo):
    detection = detect_checks(repo)
    return [*detection.enabled, *(suggestion.check for suggestion in detection.suggested)]


@pytest.mark.parametrize(
    ("files", "enabled", "suggested"),
    [
        (
            {"Makefile": ".PHONY: lint test\ntest := 1\nlint build: a\n\ttest: b\n"},
            [],
            ["make lint"],
        ),
        ({"Makefile": "all:\n", "go.mod": ""}, ["go vet ./..."], ["go test ./..."]),
        ({"Makefile": "\ufeffcheck:\r\n\tmypy a\r\n"}, ["make check"], []),
        ({"Makefile": "lint: A=b\ndefine HELP\nmake test: runs\nendef\n"}, [], []),
        (
            {"Makefile": "lint:\n\tuv run ruff check\n", "ruff.toml": ""},
            ["UV_NO_SYNC=1 make lint"],
            [],
        ),
        (
            {"Makefile": "test:\n\tpytest\n", "ruff.toml": "", "pytest.ini": ""},
            [RUFF],
            ["make test"],
        ),
        ({"Makefile": "test:\n\tuv sync\n\tpytest\n", "pytest.ini": ""}, [], ["pytest"]),
        (
            {"Makefile": "lint:\n\truff check --fix .\n\truff format .\n"},
            ["ruff check --no-fix --no-fix-only . && ruff format --check ."],
            [],
        ),
        ({"justfile": "lint file:\n  a\n@test *args:\n  b\n"}, [], ["just test"]),
        ({"justfile": "check:\n  mypy a\ntest:\n  pytest\n"}, ["just check"], ["just test"]),
        (
            {"mise.toml": '[tasks.lint]\nrun = "mypy a"'},
            ["MISE_TASK_RUN_AUTO_INSTALL=false mise run lint"],
            [],
        ),
        ({"Taskfile.yml": "tasks:\n  lint:\n    cmds:\n      - mypy a\n"}, ["task lint"], []),
        (
            {"package.json": build_package(lint="eslint .", test="b"), "pnpm-lock.yaml": ""},
            [f"{PNPM} run lint"],
            [f"{PNPM} run test"],
        ),
        (
            {"package.json": '{"packageManager": "yarn@4", "scripts": {"test": "a"}}'},
            [],
            ["yarn run test"],
        ),
        (
            {
                "package.json": '{"devEngines": {"packageManager": {"name": "bun"}},'
                ' "scripts": {"test:unit": "a"}}'
            },
            [],
            ["bun run test:unit"],
        ),
        ({"package.json": build_package(test='echo "no test specified" && exit 1')}, [], []),
        ({"package.json": "["}, [], []),
        (
            {"package.json": build_package(lint='eslint "src/**/*.js" --fix')},
            ['eslint "src/**/*.js"'],
            [],
        ),
        (
            {"package.json": build_package(lint="prettier --write . && xo")},
            ["prettier --check . && xo"],
            [],
        ),
        ({"package.json": build_package(lint="eslint . --fix && a")}, [], ["npm run lint"]),
        (
            {"package.json": build_package(lint="oxlint --deny-warnings --fix")},
            ["oxlint --deny-warnings --no-error-on-unmatched-pattern {files}"],
            [],
        ),
        (
            {"package.json": '{"devDependencies": {"oxlint": "~1.59.0"}}', ".oxlintrc.json": ""},
            ["oxlint {files}"],
            [],
        ),
        (
            {"pubspec.yaml": "dependencies:\n  flutter:\n    sdk: flutter\n"},
            ["flutter analyze --no-pub"],
            [],
        ),
        (
            {"pubspec.yaml": "name: a", "test/a_test.dart": ""},
            ["dart analyze"],
            ["dart pub get --enforce-lockfile && dart test"],
        ),
        ({"Cargo.toml": ""}, [], ["cargo check --locked", "cargo test --locked"]),
        (
            {"Cargo.toml": "[workspace]", "Cargo.lock": "", "crates/a/Cargo.toml": ""},
            ["cargo check --locked --workspace"],
            ["cargo test --locked --workspace"],
        ),
        (
            {"pyproject.toml": "[tool.ruff]\n[tool.pytest.ini_options]", "uv.lock": ""},
            [f"uv run --no-sync {RUFF}"],
            ["uv run --no-sync pytest"],
        ),
        ({"pyproject.toml": "[project]\n# [tool.mypy]"}, [], []),
        ({"tox.ini": "[tox]", "setup.cfg": "[metadata]"}, [], []),
        ({"mypy.ini": "[mypy]\nfiles = a"}, ["mypy"], []),
        ({"setup.cfg": "[mypy]", "a/__init__.py": "", "tests/__init__.py": ""}, ["mypy a"], []),
        ({**SDK, **CI}, [RUFF, "mypy src/"], []),
        ({"manage.py": "import django"}, [], ["python3 manage.py test --noinput"]),
        (
            {"Gemfile": "", ".rubocop.yml": ""},
            [],
            ["BUNDLE_FROZEN=true bundle exec rubocop --force-exclusion {files}"],
        ),
        ({"mix.exs": "", ".formatter.exs": ""}, ["mix format --check-formatted {files}"], []),
        ({"pyproject.toml": "", ".flake8": "[flake8]", "uv.lock": 'name = "django"'}, [], []),
        (
            {"pyproject.toml": "", ".flake8": "[flake8]", "uv.lock": 'name = "flake8"'},
            ["uv run --no-sync flake8 {files}"],
            [],
        ),
        (
            {
                "Gemfile": "",
                "Gemfile.lock": "",
                ".rubocop.yml": "",
                "bin/rails": "",
                "test/a_test.rb": "",
            },
            ["BUNDLE_FROZEN=true bundle exec rubocop --force-exclusion {files}"],
            ["BUNDLE_FROZEN=true bin/rails test"],
        ),
        ({"mix.exs": '{:credo, "~> 1"}', "test/a_test.exs": ""}, ["mix credo"], ["mix test"]),
        ({**SDK, **build_hook_config("ruff")}, [RUFF, "mypy src"], [PRE_COMMIT]),
        (build_hook_config("a\n    stages: [manual]"), [], []),
        (
            build_hook_config("a", "no-commit-to-branch", "uv-lock"),
            [],
            [f"SKIP=no-commit-to-branch,uv-lock {PRE_COMMIT}"],
        ),
        ({"prek.toml": '[[repos]]\nhooks = [{id = "a"}]'}, [], ["prek run --files {files}"]),
        ({"lefthook.yml": "pre-commit:\n  jobs: []"}, [], [LEFTHOOK]),
        (MONOREPO, [RUFF, "dart analyze"], ["pytest", "npm run test"]),
    ],
)
def test_detected_checks(tmp_path, files, enabled, suggested):
    write_files(tmp_path, files)
    detection = detect_checks(tmp_path)
    assert [check.run for check in detection.enabled] == enabled
    assert [suggestion.check.run for suggestion in detection.suggested] == suggested
    checks = list_checks(tmp_path)
    assert split_checks(join_checks(checks)) == checks
    for check in checks:
        assert check.when
        assert not PathPatterns(list(check.when)).matches_relative_path(
            f"{check.cwd}/README.md".lstrip("/")
        )


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({**SDK, **CI}, f"do ({RUFF}) when src/**/{PY} tests/**/{PY}"),
        (
            {"a/setup.cfg": "[flake8]\nexclude =\n  .git,\n  gen,  # made\n  docs/conf.py"},
            "do (flake8 {files}) in a when a/**/*.py !a/**/gen !a/docs/conf.py",
        ),
        (
            {".pylintrc": "", "src/a.py": "", ".gitlab-ci.yml": "  - pylint src"},
            "do (pylint {files}) when src/**/*.py",
        ),
        (
            {"pyproject.toml": '[tool.pylint.main]\nignore = ["gen"]'},
            "do (pylint {files}) when *.py !gen",
        ),
        (
            {
                "package.json": build_package(lint="eslint src --fix --max-warnings 0"),
                "eslint.config.js": "",
                "src/a.js": "",
            },
            f"do (eslint --max-warnings=0 --no-warn-ignored {{files}}) when src/**/{JS}",
        ),
        (
            {"Makefile": "lint:\n\tcd api && go vet\n"},
            "do (make lint) when api/**/*.go api/**/go.mod",
        ),
    ],
)
def test_check_scope(tmp_path, files, expected):
    write_files(tmp_path, files)
    assert detect_checks(tmp_path).enabled[0].to_text() == expected


@pytest.mark.parametrize("dispatcher", ["pnpm -r lint", "turbo run lint"])
def test_workspace_is_linted_per_package(tmp_path, dispatcher):
    files = {f"apps/{name}/package.json": build_package(lint="xo", test="jest") for name in "ab"}
    files["package.json"] = build_package(lint=dispatcher, test="pnpm -r test")
    write_files(tmp_path, {**files, "pnpm-workspace.yaml": "packages:\n  - 'apps/*'"})
    enabled, suggested = detect_checks(tmp_path)
    selected = [
        check.cwd
        for check in enabled
        if PathPatterns(list(check.when)).matches_relative_path("apps/b/x.ts")
    ]
    assert selected == ["apps/b"]
    assert [suggestion.check.cwd for suggestion in suggested] == [""]


@pytest.mark.parametrize(
    "script",
    [
        *("karma start", "ng test", "cypress open", "vitest --ui", "nodemon --exec mocha"),
        *("jest --watch", "tsc -w", "vitest watch", "react-scripts test", "npm run dev"),
        *("cross-env A=1 npx cypress open", "run-p dev", "concurrently 'npm:dev' jest"),
    ],
)
def test_non_terminating_script_is_not_detected(tmp_path, script):
    write_files(tmp_path, {"package.json": build_package(test=script, dev="vite")})
    assert list_checks(tmp_path) == []


@pytest.mark.parametrize("script", ["karma start --single-run", "ng test --watch=false", "vitest"])
def test_single_run_test_script_is_suggested(tmp_path, script):
    write_files(tmp_path, {"package.json": build_package(test=script)})
    assert [suggestion.reason for suggestion in detect_checks(tmp_path).suggested] == [
        "a test suite can change data"
    ]


def test_ignored_directories_and_nested_repos_are_skipped(tmp_path):
    write_files(
        tmp_path, {".gitignore": "a/", "a/go.mod": "", "b/go.mod": "", "b/.git": "", "c/go.mod": ""}
    )
    run_git_command(tmp_path, "init")
    assert {check.cwd for check in list_checks(tmp_path)} == {"c"}


@pytest.mark.parametrize(
    ("tool", "config", "suffix", "violation"),
    [
        ("ruff", {"ruff.toml": 'exclude = ["gen"]'}, "py", "import os\n"),
        ("biome", {"biome.json": '{"files": {"includes": ["**", "!gen"]}}'}, "js", "debugger;\n"),
        ("flake8", {".flake8": "[flake8]\nexclude = gen"}, "py", "import os\n"),
        ("flake8", {"tox.ini": "[flake8]\nextend-exclude = */gen/*"}, "py", "import os\n"),
        ("pylint", {".pylintrc": "[MAIN]\nignore = gen"}, "py", "import os\n"),
        ("oxlint", {".oxlintrc.json": OXLINT}, "js", "debugger;\n"),
    ],
)
def test_linter_exclusions_apply_to_file_arguments(tmp_path, tool, config, suffix, violation):
    require_tools(tool)
    write_files(tmp_path, {**config, "package.json": '{"name": "a"}'})
    (check,) = detect_checks(tmp_path).enabled
    for name, fails in ((f"gen/a.{suffix}", False), (f"a.{suffix}", True)):
        write_files(tmp_path, {name: violation})
        command = check.run.replace("{files}", name).split()
        is_selected = PathPatterns(list(check.when)).matches_relative_path(name)
        assert (is_selected and run_process(*command, cwd=tmp_path).returncode != 0) is fails


@pytest.mark.parametrize("setting", ["fix", "fix-only"])
def test_ruff_check_does_not_modify_files(tmp_path, setting):
    require_tools("ruff")
    write_files(tmp_path, {"ruff.toml": f"{setting} = true", "a.py": "import os\n"})
    (check,) = detect_checks(tmp_path).enabled
    assert run_process(*check.run.replace("{files}", "a.py").split(), cwd=tmp_path).returncode == 1
    assert (tmp_path / "a.py").read_text() == "import os\n"


def test_monorepo_checks_are_written_to_policy_and_preserved_on_update(tmp_path):
    write_files(tmp_path, MONOREPO)
    summary = regenerate_project(tmp_path).stdout
    assert "hookkit check   # your checks have not been run" in summary
    assert "dart analyze (in app)" in summary
    assert "passed" not in summary.replace(str(tmp_path), "")
    assert Project(tmp_path).read_policy()["stop"]["checks"][0] == {
        "run": RUFF,
        "cwd": "api",
        "when": [f"api/**/{PY}"],
    }
    before = snapshot_directory(tmp_path)
    assert regenerate_project(tmp_path).returncode == 0
    assert snapshot_directory(tmp_path) == before


def test_merge_matches_checks_with_same_command_by_cwd():
    api, web = ({"run": "npm test", "cwd": cwd} for cwd in ("api", "web"))
    edited = {**web, "timeout": 5}
    sides = [{"checks": checks} for checks in ([api, web], [api, edited], [web])]
    assert merge_policy(*sides) == ({"checks": [edited]}, [])


def test_placeholder_in_answer_is_not_rendered(tmp_path):
    regenerate_project(
        tmp_path, "stop_commands=ruff check {files}; do (a {{.ID}} {files}) in 'my app'"
    )
    assert Project(tmp_path).read_policy()["stop"]["checks"] == [
        {"run": "ruff check {files}"},
        {"run": "a {{.ID}} {files}", "cwd": "my app"},
    ]


@pytest.mark.parametrize("text", ["(a) in b when c", "do(a) in b", "cd a && b # when c", "[a] b"])
def test_unscoped_command_is_not_parsed_as_scoped(text):
    assert split_checks(text) == [Check(text)]


def test_special_characters_round_trip():
    checks = [Check("a ')'; (b)", "when", ("it's; (x", "!*.{a,b}", "{")), Check("a", "b c")]
    assert split_checks(join_checks(checks)) == checks


@pytest.mark.parametrize("scope", ["", "in", "when", "web", "in a b", "when a in b", "in ../a"])
def test_malformed_scope_is_rejected(scope):
    with pytest.raises(GenerationError, match=r"needs the form|not inside"):
        split_checks(f"do (a) {scope}")
