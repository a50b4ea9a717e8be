"""Compute the output file for each source of gzip and similar compressors."""

lazy import os

from hookkit.core import paths
from hookkit.shell.programs.transfers import Transfer, expand_operand
lazy from hookkit.shell.programs.arguments import Arguments

_SUFFIXES = {"gzip": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}
_DECOMPRESSORS = {"gunzip": "gzip", "bunzip2": "bzip2", "unxz": "xz", "unzstd": "zstd"}


def writes_files(args: Arguments) -> bool:
    return not args.has_option("-c -t -l --stdout --to-stdout --test --list")


def removes_sources(args: Arguments) -> bool:
    removal_enabled = args.has_option("--rm") or not args.key.endswith("zstd")
    return removal_enabled and writes_files(args) and not args.has_option("-k --keep")


def get_compressions(args: Arguments, directory: str) -> list[Transfer]:
    if not writes_files(args):
        return []
    words = [
        match for word in args.operands if word != "-" for match in expand_operand(word, directory)
    ]
    if args.has_option("-r --recursive"):
        words = [name for word in words for name in list_files_under(directory, word)]
    if output := args.get_option_values("-o"):
        return [Transfer(word, output[-1]) for word in words]
    default_suffix = _SUFFIXES[_DECOMPRESSORS.get(args.key, args.key)]
    suffix = [default_suffix, *args.get_option_values("-S --suffix")][-1]
    if args.key in _DECOMPRESSORS or args.has_option("-d --decompress --uncompress"):
        return [Transfer(w, w.removesuffix(suffix)) for w in words if w.endswith(suffix)]
    return [Transfer(word, word + suffix) for word in words if not word.endswith(suffix)]


def list_files_under(directory: str, word: str) -> list[str]:
    """List the files under `word`, prefixed with `word`. Return `[word]` for a non-directory."""
    root = paths.join(directory, word)
    if not paths.is_directory(root):
        return [word]
    native_root = paths.to_native_path(root)
    return [
        word.rstrip("/")
        + "/"
        + paths.to_posix_path(os.path.join(parent, name)[len(native_root) :]).lstrip("/")
        for parent, _, names in os.walk(native_root)
        for name in names
    ]
