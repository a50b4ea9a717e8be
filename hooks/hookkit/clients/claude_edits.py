"""Parse a Claude Code edit from the tool's arguments and, after the call, its result."""

from hookkit.core.edits import FileEdit
lazy from hookkit.core.fastjson import Json


def read_edit(path: str, is_partial: bool, arguments: Json, result: object) -> FileEdit:
    edit = FileEdit(path, is_partial)
    result = result if isinstance(result, dict) else {}
    edit.before = (
        "" if result.get("type") == "create" else _sanitize_string(result.get("originalFile"))
    )
    edit.after = _sanitize_string(arguments.get("content"))
    content = edit.before
    steps = arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]
    keys = ("content", "new_string", "new_source")
    edit.new_texts = [
        text for step in steps for key in keys if (text := _sanitize_string(step.get(key)))
    ]
    for step in steps:
        old, new = (
            _sanitize_string(step.get("old_string")),
            _sanitize_string(step.get("new_string")),
        )
        if old is None or new is None:
            return edit
        edit.replacements.append((old, new))
        # The client may have matched the old text loosely, or removed a line break along with it.
        is_exact = content is not None and old in content and bool(new)
        count = -1 if step.get("replace_all") else 1
        content = content.replace(old, new, count) if content is not None and is_exact else None
    edit.after = content
    return edit


def _sanitize_string(value: object) -> str | None:
    return value.encode(errors="replace").decode() if isinstance(value, str) else None
