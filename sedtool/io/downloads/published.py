"""Where the data sets are published. Zenodo's addresses and checksums are soundata 1.0.1's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sedtool.io.downloads import finch
from sedtool.io.downloads.archives import unpack

HOST = "https://zenodo.org"
GITHUB_FILES = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Archive:
    """One zip archive of a Zenodo `record`. `files` are its parts, in order, with their MD5 sums.

    It holds `folder`, though not always at its top.
    """

    record: int
    folder: str
    files: dict[str, str]

    def address(self, name: str) -> str:
        """The address of the folder that holds the file `name`."""
        return f"{HOST}/record/{self.record}/files"

    def unpack(self, files: Sequence[Path], folder: Path) -> None:
        unpack(files, folder)


@dataclass(frozen=True)
class FinchSongs:
    """Single songs and their labels on GitHub, with their MD5 sums. They stand for an archive."""

    folder: str
    files: dict[str, str]

    def address(self, name: str) -> str:
        commit, folder = finch.DAYS[finch.part_of(name)]
        return f"{GITHUB_FILES}/{finch.REPOSITORY}/{commit}/{folder}"

    def unpack(self, files: Sequence[Path], folder: Path) -> None:
        finch.convert_songs(files, folder)


@dataclass(frozen=True)
class PublishedDataset:
    """A data set. Its first part is the default, and a part's first archive names its folder."""

    title: str
    credit: str
    licence: str
    parts: dict[str, tuple[Archive | FinchSongs, ...]]


def _tut(record: int, part: str, checksums: dict[str, str]) -> tuple[Archive, ...]:
    folder = f"TUT-sound-events-2017-{part}"
    return tuple(
        Archive(record, folder, {f"{folder}.{name}.zip": md5}) for name, md5 in checksums.items()
    )


def _tau(folder: str, **checksums: str) -> Archive:
    record = 2599196 if folder.endswith("dev") else 3377088
    return Archive(record, folder, {f"{folder}.{end}": md5 for end, md5 in checksums.items()})


def _finch() -> FinchSongs:
    lines = Path(__file__).with_name("finch.md5").read_text(encoding="ascii").splitlines()
    return FinchSongs("finch", {name: md5 for md5, name in map(str.split, lines)})


_TAU_DEV = _tau("metadata_dev", zip="c2e5c8b0ab430dfd76c497325171245d")
_TAU_EVAL = _tau("metadata_eval", zip="a0ec7640284ade0744dfe299f7ba107b")

DATASETS = {
    "finch": PublishedDataset(
        title="Twenty songs of a Bengalese finch, from two days",
        credit="Nicholson, Queen and Sober (2017), Bengalese Finch song repository, "
        "doi:10.6084/m9.figshare.4805749",
        licence="CC BY 4.0",
        parts={"songs": (_finch(),)},
    ),
    "tut2017": PublishedDataset(
        title="TUT Sound Events 2017",
        credit="Mesaros et al. (2017), DCASE 2017 Challenge Setup: Tasks, Datasets and Baseline "
        "System",
        licence="TUT's own, at "
        "https://github.com/TUT-ARG/DCASE2017-baseline-system/blob/master/EULA.pdf",
        parts={
            "development": _tut(
                814831,
                "development",
                {
                    "doc": "aa6024e70f5bff3fe15d962b01753e23",
                    "meta": "50e870b3a89ed3452e2a35b508840929",
                    "audio.1": "6f1cd31592b8240a14be3ee513db6a23",
                    "audio.2": "adcff03341b84dc8d35f035b93c1efa0",
                },
            ),
            "evaluation": _tut(
                1040179,
                "evaluation",
                {
                    "doc": "8bbf41671949edee15d6cdc3f9e726c9",
                    "meta": "a951598abaea87296ca409e30fb0b379",
                    "audio": "1d3aa81896be0f142130ca9ca7a2b871",
                },
            ),
        },
    ),
    "tau2019": PublishedDataset(
        title="TAU Spatial Sound Events 2019",
        credit="Adavanne, Politis and Virtanen (2019), A Multi-room Reverberant Dataset for Sound "
        "Event Localization and Detection",
        licence="copyright 2019 Tampere University, for experimental and non-commercial use only. "
        "Keep the copyright notice with every copy, and acknowledge the Audio Research Group at "
        "Tampere University in publications. The full text is at https://zenodo.org/record/2599196",
        parts={
            "mic_dev": (
                _tau(
                    "mic_dev",
                    z01="3234cf0bfa7b71465ae1d67c833f7c12",
                    zip="6426da74fecb351dd5add56716499e40",
                ),
                _TAU_DEV,
            ),
            "foa_dev": (
                _tau(
                    "foa_dev",
                    z01="bd5b18a47a3ed96e80069baa6b221a5a",
                    z02="5194ebf43ae095190ed78691ec9889b1",
                    zip="2154ad0d9e1e45bfc933b39591b49206",
                ),
                _TAU_DEV,
            ),
            "mic_eval": (_tau("mic_eval", zip="0ec2f743a61213480dae7d0b2f2e6c9d"), _TAU_EVAL),
            "foa_eval": (_tau("foa_eval", zip="4a8ca8bfb69d7c154a56a672e3b635d5"), _TAU_EVAL),
        },
    ),
}
