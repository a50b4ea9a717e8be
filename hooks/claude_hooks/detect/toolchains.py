"""Candidates for Dart, Rust, Go, Ruby and Elixir, whose tools determine a project's extent."""

import re
from collections.abc import Iterator

from .project import Candidate, Language, Project, to_strings


def find_candidates(project: Project) -> list[Candidate]:
    finders = {
        Language.DART: _find_dart,
        Language.RUST: _find_rust,
        Language.GO: _find_go,
        Language.RUBY: _find_ruby,
        Language.ELIXIR: _find_elixir,
    }
    return [
        candidate._replace(language=language)
        for language in project.list_languages()
        if language in finders
        for candidate in finders[language](project)
    ]


def _find_dart(project: Project) -> Iterator[Candidate]:
    is_flutter = re.search(r"(?m)^[^#\n]*sdk:\s*['\"]?flutter", project.read_text("pubspec.yaml"))
    run = "flutter analyze --no-pub" if is_flutter else "dart analyze"
    yield Candidate(run, "analyze", members=("*",))
    if project.has_file("test/**/*_test.dart"):
        # `dart test` resolves stale dependencies, and has no option to prevent it.
        dart_test = "dart pub get --enforce-lockfile && dart test"
        yield Candidate("flutter test --no-pub" if is_flutter else dart_test, "test")


def _find_rust(project: Project) -> Iterator[Candidate]:
    workspace = project.read_toml("Cargo.toml", "workspace")
    members: tuple[str, ...] = ()
    options = "--locked"
    if workspace is not None:
        members = ("*", *(f"!{path}" for path in to_strings(workspace.get("exclude"))))
        options += "" if "default-members" in workspace else " --workspace"
    subcommand = "clippy" if project.inherits_file("clippy.toml", ".clippy.toml") else "check"
    yield Candidate(f"cargo {subcommand} {options}", "cargo", members=members)
    yield Candidate(f"cargo test {options}", "test", members=members)


def _find_go(_project: Project) -> Iterator[Candidate]:
    yield Candidate("go vet ./...", "vet")
    yield Candidate("go test ./...", "test")


def _find_ruby(project: Project) -> Iterator[Candidate]:
    when = ("**/*.{rb,rake}",)
    if project.has_file(".standard.yml"):
        yield Candidate("bundle exec standardrb --force-exclusion {files}", "rubocop", when=when)
    elif project.has_file(".rubocop.yml"):
        yield Candidate("bundle exec rubocop --force-exclusion {files}", "rubocop", when=when)
    if project.has_file(".rspec", "spec/**/*_spec.rb"):
        yield Candidate("bundle exec rspec", "test")
    elif project.has_file("test/**/*.rb"):
        if project.has_file("bin/rails"):
            yield Candidate("bin/rails test", "test")
        elif project.has_file("Rakefile"):
            yield Candidate("bundle exec rake test", "test")


def _find_elixir(project: Project) -> Iterator[Candidate]:
    members = ("apps/*",) if "apps_path:" in project.read_text("mix.exs") else ()
    if "{:credo," in project.read_text("mix.exs"):
        yield Candidate("mix credo", "credo", members=members)
    if project.has_file(".formatter.exs"):
        run = "mix format --check-formatted {files}"
        yield Candidate(run, "format", when=("**/*.{ex,exs}",), members=members)
    if members or project.has_file("test/**/*_test.exs"):
        yield Candidate("mix test", "test", members=members)
