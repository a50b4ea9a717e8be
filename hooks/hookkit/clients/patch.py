"""Parse the patch format of OpenAI's models, in which one patch may change many files."""

from hookkit.core.edits import FileEdit
lazy from hookkit.events.request import ToolCall

_ADD, _UPDATE, _MOVE, _DELETE = _HEADINGS = (
    "*** Add File:",
    "*** Update File:",
    "*** Move to:",
    "*** Delete File:",
)


def is_patch(text: str) -> bool:
    return any(heading in text for heading in _HEADINGS)


def read_patch(text: str, call: ToolCall) -> None:
    for heading, path, lines in _split_sections(text):
        if heading == _DELETE:
            call.removals.append(path)
            continue
        if heading == _MOVE and call.edits:
            call.move_sources.append(call.edits[-1].path)
        edit = FileEdit(path, is_partial=heading == _UPDATE)
        edit.new_texts = [_join_diff_lines(lines, "+")]
        if heading == _ADD:
            edit.after = edit.new_texts[0]
        else:
            pairs = [
                (_join_diff_lines(hunk, " -"), _join_diff_lines(hunk, " +"))
                for hunk in _split_hunks(lines)
            ]
            edit.replacements = [(old, new) for old, new in pairs if old != new]
        call.edits.append(edit)


def _split_sections(text: str) -> list[tuple[str, str, list[str]]]:
    """The clients accept an indented heading, except where it could be a context line."""
    sections: list[tuple[str, str, list[str]]] = []
    for line in text.replace("\r\n", "\n").split("\n"):
        is_context = line[:1] == " " and sections and sections[-1][0] in (_UPDATE, _MOVE)
        heading = next((prefix for prefix in _HEADINGS if line.lstrip().startswith(prefix)), "")
        if heading and not is_context:
            sections.append((heading, line.lstrip()[len(heading) :].strip(), []))
        elif sections and not line.startswith("***"):
            sections[-1][2].append(line)
    return sections


def _split_hunks(lines: list[str]) -> list[list[str]]:
    hunks: list[list[str]] = [[]]
    for line in "\n".join(lines).rstrip("\n").split("\n"):
        if line.startswith("@@"):
            hunks.append([])
        else:
            hunks[-1].append(line or " ")
    return hunks


def _join_diff_lines(lines: list[str], prefixes: str) -> str:
    return "".join(line[1:] + "\n" for line in lines if line and line[0] in prefixes)
