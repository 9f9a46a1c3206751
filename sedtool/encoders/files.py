"""Find an encoder's files, in a folder or on the Hugging Face hub."""

import logging
import os
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any

from sedtool.core.errors import InputError, SedtoolError, UsageError

log = logging.getLogger(__name__)

HUB = "hf:"
MODEL_SUFFIXES = (".onnx", ".tflite")
CARD_SUFFIX = ".toml"


def is_encoder(name: str | Path) -> bool:
    """Return whether a name, by its form alone, stands for an encoder or its card."""
    suffix = Path(name).suffix.lower()
    return str(name).startswith(HUB) or suffix in (*MODEL_SUFFIXES, CARD_SUFFIX)


def import_extra(module: str, purpose: str) -> Any:
    """Return a module of the extra `encoders`. `purpose` is a phrase like "a TFLite model"."""
    try:
        return import_module(module)
    except ImportError as error:
        raise SedtoolError(
            f"{purpose} needs {module.partition('.')[0]}; run: pip install 'sedtool[encoders]'"
        ) from error


@dataclass(frozen=True)
class EncoderFile:
    """A path or hf:OWNER/NAME/FILE. Without `download`, only the hub's local cache is read."""

    name: str
    download: bool = True

    def __str__(self) -> str:
        return self.name

    @property
    def on_hub(self) -> bool:
        return self.name.startswith(HUB)

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @property
    def absolute(self) -> str:
        """The name in a form that does not depend on the working folder."""
        return self.name if self.on_hub else str(Path(self.name).absolute())

    def beside(self, name: str) -> "EncoderFile":
        """The file that `name` stands for when it is written in this one."""
        if name.startswith(HUB):
            return EncoderFile(name, self.download)
        folder = (PurePosixPath if self.on_hub else Path)(self.name).parent
        return EncoderFile(str(folder / name), self.download)

    def local(self) -> Path | None:
        """The file's path if it is on this machine already. Opens no connection."""
        if not self.on_hub:
            return Path(self.name) if Path(self.name).is_file() else None
        try:
            return self._from_hub(local_files_only=True)
        except (OSError, ValueError):
            return None

    def path(self) -> Path:
        """The file's path, after downloading it if that is needed and allowed."""
        if found := self.local():
            return found
        if not (self.on_hub and self.download):
            raise InputError(f"{self}: no such file; check the path")
        log.info("downloading %s", self)
        try:
            return self._from_hub(local_files_only=False)
        except Exception as error:  # The client's errors have no common root.
            reason = str(error.__cause__ or error).strip().partition("\n")[0]
            raise InputError(
                f"{self}: cannot be downloaded ({reason}); check the name and the connection, "
                "or download it yourself and give its path"
            ) from error

    def read(self) -> bytes:
        try:
            return self.path().read_bytes()
        except OSError as error:
            raise InputError(f"{self}: cannot be read ({error.strerror})") from error

    def _from_hub(self, *, local_files_only: bool) -> Path:
        parts = self.name.removeprefix(HUB).split("/", 2)
        if len(parts) < 3 or not all(parts):
            raise UsageError(f"{self}: names no file; write hf:OWNER/NAME/FILE")
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # The client reads it when it is imported.
        hub = import_extra("huggingface_hub", "a file on the hub")
        repository, file = "/".join(parts[:2]), parts[2]
        return Path(hub.hf_hub_download(repository, file, local_files_only=local_files_only))
