"""Which of a folder's files hold labels, and which recording each is named after."""

import re
from collections.abc import Sequence
from pathlib import PurePath

# What Raven, BirdNET, DAS and others put after the recording's name, or else any extension.
_ENDING = re.compile(
    r"(?i)((\.Table\.\d+|\.BirdNET)?\.(selections|selection\.table|results(\.r|\.kaleidoscope)?)"
    r"|\.audacity|(?<=[^/])_annotations)?\.\w+$"
)
# Notes, settings and logs. CONFIG.TXT comes from AudioMoth, the summary from Song Meter, and the
# definitions from DAS.
_NOT_LABELS = re.compile(
    r"(?i)(readme|licen[cs]e|eula|attribution|config|birdnet.analy[sz]\w+.params|error_log"
    r"|species_list|birdnet_\w+\.list|.*_definitions)\.\w+|(?-i:.*_Summary\.txt)"
)
# BirdNET can write one analysis in all these forms at once. The first tell the most.
_BIRDNET_FORMS = (
    *(".BirdNET.selection.table.txt", ".BirdNET.results.csv", ".BirdNET.results.r.csv"),
    *(".BirdNET.results.kaleidoscope.csv", ".BirdNET.results.txt"),
)
_BIRDNET_COMBINED = (
    *("BirdNET_SelectionTable.txt", "BirdNET_CombinedTable.csv", "BirdNET_RTable.csv"),
    *("BirdNET_Kaleidoscope.csv", "BirdNET_AudacityLabels.txt"),
)


def recording_name(label_file: str) -> str:
    """The recording that a label file is named after: `a` for `a.Table.1.selections.txt`."""
    return _ENDING.sub("", label_file, count=1)


def is_from_birdnet(path: str) -> bool:
    return path.endswith(_BIRDNET_FORMS + _BIRDNET_COMBINED)


def without_other_files(names: Sequence[str]) -> list[str]:
    """The paths without notes, settings and logs, and with BirdNET's results in one form only."""
    present = set(names)
    analysed = {up for n in names if n.endswith(_BIRDNET_FORMS) for up in PurePath(n).parents}

    def is_repeated(name: str) -> bool:
        for forms in (_BIRDNET_FORMS, _BIRDNET_COMBINED):
            for rank, form in enumerate(forms):
                if name.endswith(form):
                    better = {name.removesuffix(form) + other for other in forms[:rank]}
                    combined = forms is _BIRDNET_COMBINED and PurePath(name).parent in analysed
                    return combined or bool(better & present)
        return False

    return [
        name
        for name in names
        if not _NOT_LABELS.fullmatch(name.rpartition("/")[2]) and not is_repeated(name)
    ]
