"""Records of the file edits that a client reports."""


class FileEdit:
    def __init__(self, path: str, is_partial: bool = False) -> None:
        self.path = path
        self.is_partial = is_partial  # False if the edit overwrites the whole file.
        self.before: str | None = None  # Empty for a new file; None if the client omits it.
        self.after: str | None = None  # The full new content, if the client provides it.
        self.replacements: list[tuple[str, str]] = []  # Old and new text, in order.
        self.new_texts: list[str] = []  # All text that the edit writes.

    def revert_replacements(self, content: str) -> str | None:
        """Return `content` with this edit reverted, or None if a replacement is ambiguous."""
        for old, new in reversed(self.replacements):
            if not new or content.count(new) != 1:
                return None
            content = content.replace(new, old)
        return content
