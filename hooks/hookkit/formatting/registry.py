"""The built-in formatters, and the suffixes that each one handles.

The suffixes are defined here so that an edit imports only the formatters for its file type.
"""

from hookkit.core.errors import PolicyError
from hookkit.policy.loading import POLICY, REGENERATE_HINT
lazy from hookkit.formatting.formatter import Formatter

AUTO = "auto"
_WEB_SUFFIXES = (
    ".js .jsx .mjs .cjs .ts .tsx .mts .cts .json .jsonc .css .scss .graphql .gql .vue .svelte "
    ".astro .html .md .markdown .yaml .yml"
)
_JSON_SUFFIXES = " .webmanifest .code-workspace"
_PRETTIER_SUFFIXES = (
    _WEB_SUFFIXES
    + _JSON_SUFFIXES
    + " .json5 .less .pcss .postcss .graphqls .htm .mdx .hbs .handlebars .mjml"
)

# If a directory configures two tools, the first takes precedence: with black, ruff may only lint.
SUFFIXES = {
    "dart": ".dart",
    "black": ".py .pyi",
    "ruff": ".py .pyi .ipynb .md",
    "dprint": _WEB_SUFFIXES + " .sass .less .toml .py .pyi .ipynb .sql /Dockerfile .dockerfile",
    "biome": _WEB_SUFFIXES + _JSON_SUFFIXES + " .svg .grit",
    "taplo": ".toml",
    "oxfmt": _PRETTIER_SUFFIXES + " .toml",
    "prettier": _PRETTIER_SUFFIXES,
    "gofmt": ".go",
    "rustfmt": ".rs",
    "clang-format": ".c .h .cc .cpp .cxx .c++ .hh .hpp .hxx .ipp .inl .ino .cu .cuh .m .mm"
    " .h++ .cppm .ccm .cxxm .ixx .tpp .proto .java .cs",
    "shfmt": ".sh .bash .bats .mksh .zsh",
    "terraform": ".tf .tfvars .tftest.hcl .tfmock.hcl .tfquery.hcl",
    "stylua": ".lua .luau",
    "mix": ".ex .exs .heex",
    "rubocop": ".rb .rake .gemspec .ru .jbuilder /Gemfile /Rakefile",
}


def list_formatter_names(path: str) -> list[str]:
    return [name for name, suffixes in SUFFIXES.items() if path.endswith(tuple(suffixes.split()))]


def load_formatter(name: str) -> Formatter:
    module = "hookkit.formatting.tools." + name.replace("-", "_")
    try:
        # This is `from MODULE import FORMATTER`, without the cost of importing importlib.
        formatter: Formatter = __import__(module, fromlist=("FORMATTER",)).FORMATTER
    except ModuleNotFoundError:
        raise PolicyError(
            f'hookkit was generated without the formatter "{name}". To install it, list it or '
            f'"{AUTO}" in format.formatters of {POLICY}, and {REGENERATE_HINT}.'
        ) from None
    return formatter
