"""Write docs/commands.md from the commands' help.

python -m tests.docs.command_reference
"""

import inspect
import re

from typer.main import get_command

from sedtool.cli.main import COMMANDS, build_app
from tests.support import ROOT

PAGE = ROOT / "docs" / "commands.md"
INTRODUCTION = """\
# Commands

This page has what `sedtool COMMAND --help` prints. `make docs` writes it; do not edit it.

Every command also takes `--help` (`-h`), `--quiet` (`-q`) and `--version`.
[The pipeline](pipeline.md) explains pipes, outputs and exit status.
"""
COMMON_OPTIONS = ("quiet", "version")


def page():
    commands = get_command(build_app()).commands
    index = [
        (job, ", ".join(f"[`{name}`](#{name})" for name in names))
        for job, names in COMMANDS.items()
    ]
    sections = [section(name, commands[name]) for names in COMMANDS.values() for name in names]
    return "\n".join([INTRODUCTION, table(("Job", "Commands"), index), *sections])


def section(name, command):
    paragraphs = [" ".join(part.split()) for part in inspect.cleandoc(command.help).split("\n\n")]
    text = [f"{escape(part)}\n" for part in paragraphs if not part.startswith("Example: ")]
    examples = "".join(
        f"    {part.removeprefix('Example: ')}\n"
        for part in paragraphs
        if part.startswith("Example: ")
    )
    rows = [
        (f"`{spelling(parameter)}`", escape(parameter.help or ""), escape(default(parameter)))
        for parameter in command.params
        if parameter.name not in COMMON_OPTIONS and not parameter.hidden
    ]
    options = table(("Argument or option", "Meaning", "Default"), rows)
    return "\n".join([f"## {name}\n", *text, examples, options])


def spelling(parameter):
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper()
        return f"{name}..." if parameter.nargs == -1 and not name.endswith("...") else name
    names = ", ".join(parameter.opts + parameter.secondary_opts)
    return names if parameter.is_flag else f"{names} {parameter.metavar or 'VALUE'}"


def default(parameter):
    if parameter.required:
        return "required"
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    value = parameter.default
    if not parameter.show_default or value is None or isinstance(value, bool):
        return ""
    return " ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def escape(text):
    """The text with its options as code, and nothing else that Markdown would take for markup."""
    pieces = re.split(r"(`[^`]*`|(?<![\w-])--?[a-z][\w-]*)", " ".join(text.split()))
    return "".join(
        f"`{piece.strip('`')}`" if index % 2 else re.sub(r"([*<\[])", r"\\\1", piece)
        for index, piece in enumerate(pieces)
    )


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
