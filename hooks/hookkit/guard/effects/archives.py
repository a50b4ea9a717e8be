"""The file effects of archivers and compressors."""

from hookkit.core import paths
from hookkit.guard.effects.model import (
    CHANGE,
    MOVE_SOURCE,
    OVERWRITE,
    READ,
    READ_TREE,
    REMOVE,
    REMOVE_TREE,
    FileEffect,
)
lazy from hookkit.shell.programs.arguments import Arguments
lazy from hookkit.shell.programs.compressors import get_compressions, removes_sources


class ArchiveCommand:
    """One invocation of tar, zip or a compressor."""

    def __init__(self, words: list[str], args: Arguments, directory: str) -> None:
        self._words, self._args, self._directory = words, args, directory
        self.effects: list[FileEffect] = []  # On the files that the arguments name.
        parsers = {"tar": self._parse_tar, "zip": self._parse_zip}
        parsers.get(args.spec.files.operands, self._parse_compressor)()

    def _parse_tar(self) -> None:
        args, directory = self._args, self._directory
        first_argument, operands = "".join(self._words[1:2]), list(args.operands)
        # As in `tar czf`.
        mode_letters = operands.pop(0) if operands and first_argument[:1] != "-" else ""
        archives = args.get_option_values("-f --file")
        if "f" in mode_letters and operands:
            archives.append(operands.pop(0))
        archives = [archive for archive in archives if archive != "-"]
        directories = args.get_option_values("-C --directory")
        base_directory = paths.normalize_path(paths.join(directory, [".", *directories][-1]))
        creates = "c" in mode_letters or args.has_option("-c --create")
        if (
            creates
            or {"r", "u"}.intersection(mode_letters)
            or args.has_option("-r -u --append --update")
        ):
            removed = operands if args.has_flag(["--remove-files"]) else []
            self.effects += [FileEffect(READ_TREE, base_directory, word) for word in operands]
            self.effects += [
                FileEffect(OVERWRITE if creates else CHANGE, directory, a) for a in archives
            ]
            self.effects += [FileEffect(REMOVE_TREE, base_directory, word) for word in removed]

    def _parse_zip(self) -> None:
        words, args, directory = self._words, self._args, self._directory
        end = words.index("-x") if "-x" in words else None  # All later arguments are exclusions.
        files = [word for word in words[1:end] if word in args.operands and word != "-"]
        recurses = args.has_flag(["-r", "--recurse-paths"])
        removed = files[1:] if args.has_flag(["-m", "--move"]) else []
        self.effects += [FileEffect(READ_TREE, directory, file) for file in files]
        self.effects += [
            FileEffect(REMOVE_TREE if recurses else REMOVE, directory, f) for f in removed
        ]

    def _parse_compressor(self) -> None:
        """The target preserves the source's content, so only an existing target is lost."""
        args, directory = self._args, self._directory
        sources = [word for word in args.operands if word != "-"]
        self.effects += [FileEffect(READ, directory, word) for word in sources]
        if removes_sources(args):
            self.effects += [FileEffect(MOVE_SOURCE, directory, word) for word in sources]
        if args.has_option("-f --force"):
            compressions = get_compressions(args, directory)
            self.effects += [FileEffect(OVERWRITE, directory, item.target) for item in compressions]
