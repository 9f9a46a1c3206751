"""Small phrases that messages and reports share."""

from collections.abc import Sequence


def option_name(parameter: str) -> str:
    """The command-line option for a Python parameter: `--max-gap` for `max_gap`."""
    return "--" + parameter.replace("_", "-")


def counted(count: int, noun: str) -> str:
    """A number with its noun, such as "1 class" or "1,200 classes"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def first_few(names: Sequence[str], limit: int = 3) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(map(repr, names[:limit])) + more
