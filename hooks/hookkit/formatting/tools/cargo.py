"""Whether `cargo fmt` reaches a file, found by following `mod` lines from a package's targets."""

from hookkit.core import git, globs, paths, toml
lazy from hookkit.formatting import ignores

_TARGET_DIRECTORIES = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
_SKIP_MARKERS = ("rustfmt::skip", "rustfmt_skip")


class _Module:
    def __init__(self, path: str, directory: str, is_skipped: bool) -> None:
        self.path = path
        self.directory = directory  # The directory that contains its submodules.
        self.is_skipped = is_skipped


def is_reachable(path: str, manifests: list[str]) -> bool:
    """`manifests` are the Cargo.toml files in the ancestors of `path`, nearest first."""
    package = manifests[0].rpartition("/")[0]
    settings = toml.read_table(manifests[0]) or {}
    if "package" not in settings or _is_fixture(package, manifests[1:]):
        return False
    targets = _list_targets(package, settings)
    if path in targets:
        return True
    pending = [_Module(path, path.rpartition("/")[0], False) for path in reversed(targets)]
    seen, is_skipped = set(targets), False
    while pending:
        for child in _list_submodules(pending.pop()):
            if child.path == path and not child.is_skipped:
                return True
            if child.path == path or paths.get_relative_path(path, child.directory):
                is_skipped = is_skipped or child.is_skipped
                if child.path not in seen:
                    seen.add(child.path)
                    pending.append(child)
    # A module is often written before the line that declares it.
    return (
        not is_skipped and bool(paths.get_relative_path(path, f"{package}/src")) and _is_new(path)
    )


def _is_fixture(package: str, outer_manifests: list[str]) -> bool:
    """Whether `package` is in another package's tests directory, and no workspace lists it."""
    in_tests = False
    for manifest in outer_manifests:
        relative = paths.get_relative_path(package, manifest.rpartition("/")[0]) or ""
        members = ignores.filter_strings(
            (toml.read_table(manifest, "workspace") or {}).get("members")
        )
        if any(ignores.matches_glob(member, relative) for member in members):
            return False
        in_tests = in_tests or relative.startswith("tests/")
    return in_tests


def _is_new(path: str) -> bool:
    directory, _, name = path.rpartition("/")
    return git.run_git(directory, "cat-file", "-e", f"HEAD:./{name}") is None


def _list_targets(package: str, settings: toml.Table) -> list[str]:
    package_table = settings["package"] if isinstance(settings["package"], dict) else {}
    names = ["src/lib.rs", "src/main.rs", str(package_table.get("build", "build.rs"))]
    declared = [settings.get("lib")]
    for kind, directory in _TARGET_DIRECTORIES.items():
        tables = settings.get(kind)
        tables = (
            [table for table in tables if isinstance(table, dict)] if type(tables) is list else []
        )
        declared += tables
        stems = [str(table.get("name")) for table in tables if "path" not in table]
        if package_table.get("autobenches" if kind == "bench" else f"auto{kind}s", True):
            entries = globs.expand_glob(f"{package}/{directory}/*")
            stems += [entry.rpartition("/")[2].removesuffix(".rs") for entry in entries]
        names += [f"{directory}/{stem}{suffix}" for stem in stems for suffix in (".rs", "/main.rs")]
    names += [
        str(table["path"]) for table in declared if isinstance(table, dict) and "path" in table
    ]
    return [
        path for name in names if paths.is_file(path := paths.normalize_path(f"{package}/{name}"))
    ]


def _list_submodules(module: _Module) -> list[_Module]:
    """Return the files that the `mod` lines of `module` may refer to. Indentation marks blocks."""
    submodules: list[_Module] = []
    blocks = [(-1, module.directory, module.is_skipped)]
    attributes = ""
    for line in paths.read_text_prefix(module.path).splitlines():
        code = line.partition("//")[0].strip()
        if not code:
            continue
        indent = len(line) - len(line.lstrip())
        while indent <= blocks[-1][0]:
            blocks.pop()
        _, directory, is_skipped = blocks[-1]
        if code.startswith("#!["):
            blocks[-1] = (blocks[-1][0], directory, is_skipped or _has_skip_attribute(code))
            continue
        is_attribute = code.startswith("#[") or attributes.count("[") > attributes.count("]")
        if is_attribute:
            before, bracket, code = code.rpartition("]") if "]" in code else (code, "", "")
            attributes += before + bracket
            if not code:
                continue
        if code.endswith("! {") and "cfg_if!" not in code:  # rustfmt enters no other macro.
            blocks.append((indent, directory, True))
        for statement in code.split(";") if "mod " in code else ():
            visibility, _, rest = f" {statement}".partition(" mod ")
            name = rest.partition("{")[0].strip().removeprefix("r#")
            if name.isidentifier() and visibility.strip()[:3] in ("", "pub"):
                is_child_skipped = is_skipped or _has_skip_attribute(attributes)
                explicit_paths = _parse_path_attributes(attributes)
                if "{" in rest:
                    blocks.append(
                        (
                            indent,
                            paths.normalize_path(f"{directory}/{[*explicit_paths, name][0]}"),
                            is_child_skipped,
                        )
                    )
                else:
                    base = (
                        directory
                        if directory != module.directory
                        else module.path.rpartition("/")[0]
                    )
                    files = [paths.normalize_path(f"{base}/{path}") for path in explicit_paths]
                    submodules += [
                        _Module(path, path.rpartition("/")[0], is_child_skipped) for path in files
                    ]
                    if not explicit_paths or "cfg_attr" in attributes:
                        module_directory = f"{directory}/{name}"
                        submodules += [
                            _Module(module_directory + suffix, module_directory, is_child_skipped)
                            for suffix in (".rs", "/mod.rs")
                        ]
            attributes = ""
        attributes = ""
    return submodules


def _has_skip_attribute(attributes: str) -> bool:
    """Attributes such as `rustfmt::skip::macros` skip only part of the module, so do not count."""
    return any(marker in attributes.replace("skip::", "") for marker in _SKIP_MARKERS)


def _parse_path_attributes(attributes: str) -> list[str]:
    parts = attributes.split('"')
    pairs = zip(parts[::2], parts[1::2])
    return [value for key, value in pairs if key.replace(" ", "").endswith("path=")]
