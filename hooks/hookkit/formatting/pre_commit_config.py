"""Find the formatters in a pre-commit config, with their pins and style options.

This runs only when the config has changed, so the result is JSON data that can be cached.
"""

import re

from hookkit.core import paths
from hookkit.formatting import simple_yaml
lazy from hookkit.core.fastjson import Json

_HOOK_IDS = {
    "ruff": "ruff-format",
    "black": "black black-jupyter",
    "prettier": "prettier",
    "biome": "biome-format biome-check biome-ci",
    "oxfmt": "oxfmt",
    "clang-format": "clang-format",
    "shfmt": "shfmt shfmt-src shfmt-docker",
    "stylua": "stylua stylua-system stylua-github stylua-docker",
    "taplo": "taplo taplo-format",
    "terraform": "terraform_fmt terraform-fmt",
    "gofmt": "gofmt go-fmt go-fmt-repo",
    "rustfmt": "rustfmt cargo-fmt",
    "dart": "dart-format dart_format dartfmt flutter-format",
    "dprint": "dprint",
    "mix": "mix-format",
    "rubocop": "rubocop",
}
# Programs that format only with one of these subcommands, and the formatter that then runs.
_SUBCOMMANDS = {
    "ruff": ("ruff", "format"),
    "biome": ("biome", "format check ci"),
    "taplo": ("taplo", "fmt format"),
    "terraform": ("terraform", "fmt"),
    "dart": ("dart", "format"),
    "dprint": ("dprint", "fmt check"),
    "mix": ("mix", "format"),
    "cargo": ("rustfmt", "fmt"),
    "go": ("gofmt", "fmt"),
}
# Only known style options are forwarded: other options may check, write or run code. A trailing `=`
# marks an option that takes a value.
_STYLE_OPTIONS = {
    "ruff": "--line-length= --target-version= --config= --preview --no-preview",
    "black": "-l= --line-length= -t= --target-version= --config= -S --skip-string-normalization "
    "-C --skip-magic-trailing-comma --preview --unstable",
    "prettier": "--print-width= --tab-width= --use-tabs --no-semi --single-quote --config= "
    "--jsx-single-quote --trailing-comma= --no-bracket-spacing --bracket-same-line --quote-props= "
    "--arrow-parens= --prose-wrap= --end-of-line= --no-config --no-editorconfig",
    "biome": "--indent-style= --indent-width= --line-width= --line-ending= --config-path=",
    "clang-format": "-style= --style=",
    "shfmt": "-i= --indent= -ln= --language-dialect= -s --simplify -bn --binary-next-line "
    "-ci --case-indent -sr --space-redirects -kp --keep-padding -fn --func-next-line",
    "stylua": "--column-width= --indent-type= --indent-width= --quote-style= --line-endings= "
    "--call-parentheses= --collapse-simple-statement= -f= --config-path=",
    "taplo": "-o= --option= -c= --config=",
    "dprint": "-c= --config=",
    "rubocop": "-c= --config=",
    "gofmt": "-s",
    "rustfmt": "--config= --config-path=",
    "dart": "-l= --line-length= --page-width=",
}
_VERSION_PATTERN = r"\d+(?:\.\d+)+"


def read_formatter_hooks(path: str) -> list[Json]:
    """Return the definition of each `pre_commit.Hook`. Raise ValueError for invalid YAML."""
    text = paths.read_text_prefix(path)
    config = simple_yaml.loads(text)
    if not isinstance(config, dict):
        return []
    frozen = dict(re.findall(r"""rev: *["']?(\w+)["']?,? *# *frozen: *(\S+)""", text))
    hooks = []
    for repo in _filter_mappings(config.get("repos")):
        url, rev = str(repo.get("repo", "")), str(repo.get("rev", ""))
        for hook in _filter_mappings(repo.get("hooks")):
            entry = [word.strip("'\"") for word in str(hook.get("entry", "")).split()]
            if not (name := _identify_formatter(str(hook.get("id", "")), entry, url)):
                continue
            dependencies = _get_strings(hook, "additional_dependencies")
            words = entry + _get_strings(hook, "args")
            definition = {
                "formatter": name,
                "hook_id": str(hook.get("id", "")),
                "repo": url,
                "rev": rev,
                "dependencies": dependencies if "additional_dependencies" in hook else None,
                "version": _find_pinned_version(
                    name, dependencies + entry, url, frozen.get(rev, rev)
                ),
                "style": _extract_style_options(name, words, path.rpartition("/")[0]),
                "files": [
                    str(section["files"]) for section in (config, hook) if section.get("files")
                ],
                "exclude": [
                    str(section["exclude"]) for section in (config, hook) if section.get("exclude")
                ],
                "types": {
                    key: _get_strings(hook, key) for key in ("types", "types_or", "exclude_types")
                },
            }
            hooks.append(definition)
    return hooks


def read_default_dependencies(clone: str, hook_id: str) -> list[str]:
    """Return the dependencies in the hook's own manifest, which mirrors of npm packages use."""
    try:
        manifest = simple_yaml.loads(paths.read_text_prefix(f"{clone}/.pre-commit-hooks.yaml"))
    except ValueError:
        return []
    hooks = [hook for hook in _filter_mappings(manifest) if hook.get("id") == hook_id]
    return _get_strings(hooks[0], "additional_dependencies") if hooks else []


def _filter_mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _get_strings(hook: Json, key: str) -> list[str]:
    value = hook.get(key)
    return [str(item) for item in value] if isinstance(value, list) else []


def _identify_formatter(hook_id: str, entry: list[str], url: str) -> str | None:
    """`entry` takes precedence over `hook_id`, which in a local hook is only a label."""
    words = [re.sub(r"(@|==).*", "", word.rpartition("/")[2]) for word in entry]
    words = [word for word in words if not word.startswith(("+", "-"))]
    for word, next_word in zip(words, [*words[1:], ""]):
        if word in _SUBCOMMANDS:
            name, subcommands = _SUBCOMMANDS[word]
            if next_word in subcommands.split():
                return name
        elif word in _HOOK_IDS:
            return word
    if hook_id == "fmt" and "rust" in url:
        return "rustfmt"
    return next((name for name, ids in _HOOK_IDS.items() if hook_id in ids.split()), None)


def _find_pinned_version(name: str, packages: list[str], url: str, tag: str) -> str:
    """Return the pinned version of the formatter `name`, or "" if the config has none."""
    for package in packages:
        pin = re.match(rf"(?:@\w+/)?{name}(?:\[.*\])?(?:@[v^~]?|\s*[=~]=\s*)(\d+(\.\d+)*)", package)
        if pin:
            return pin[1]
    tag_match = re.match(rf"v?({_VERSION_PATTERN})", tag)
    if not tag_match:
        return ""
    # Repos that only run a tool from PATH have their own version numbers.
    if name == "biome":
        is_tool_version = not tag_match[1].startswith("0.")
    elif name in ("clang-format", "shfmt", "stylua", "taplo", "oxfmt"):
        is_tool_version = name in url.rstrip("/").rpartition("/")[2].lower()
    else:
        is_tool_version = name in ("ruff", "black", "prettier")
    return tag_match[1] if is_tool_version else ""


def _extract_style_options(name: str, words: list[str], directory: str) -> list[str]:
    known_options = _STYLE_OPTIONS.get(name, "").split()
    style, remaining = [], iter(words)
    for word in remaining:
        option, _, value = word.partition("=")
        if joined := re.fullmatch(r"(-[a-z]) ?(\d+)", word):
            option, value = joined.groups()
        if word in known_options:
            style.append(word)
        elif option + "=" in known_options and (value := value or next(remaining, "")):
            # pre-commit runs hooks in the config's directory, but our cwd may differ.
            prefix = "file:" if value.startswith("file:") else ""
            path = paths.join(directory, value.removeprefix(prefix))
            if (prefix or "config" in option or option in ("-c", "-f")) and paths.exists(path):
                value = prefix + paths.to_native_path(path)
            style += [f"{option}={value}"] if option.startswith("--") else [option, value]
    return style
