"""Small phrases that messages and reports share."""


def option_name(parameter: str) -> str:
    """The command-line option for a Python parameter: `--max-gap` for `max_gap`."""
    return "--" + parameter.replace("_", "-")


def counted(count: int, noun: str) -> str:
    """A number with its noun, such as "1 class" or "1,200 classes"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"
