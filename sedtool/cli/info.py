import json as json_text
import sys
from contextlib import nullcontext

import sedtool
from sedtool.cli.options import Json, Output, Overwrite, Paths, given_or_piped


def info(
    paths: Paths = None, json: Json = False, output: Output = None, force: Overwrite = False
) -> None:
    """Show what a features, model or probabilities file holds, and how it was made.

    Example: sedtool info birds.h5
    """
    from sedtool.reporting.file_description import describe_file

    paths = given_or_piped(paths)
    file = None
    if output:
        from sedtool.io.writer.outputs import OutputFile

        file = OutputFile(output, "description", inputs=paths, force=force)
    described = [{"path": str(path)} | sedtool.info(path) for path in paths]
    texts = map(json_text.dumps if json else describe_file, described)
    with file.text() if file else nullcontext(sys.stdout) as stream:
        print(*texts, sep="\n" if json else "\n\n", file=stream)
