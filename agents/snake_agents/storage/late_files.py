"""Adds to a run the data that its bundled code first opens in the middle of training."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import FrameType

from snake_agents.support.files import write_files
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.packing import files_of


class LateFiles(OpenedFiles):
    """For code that plays from its copy in `run`. `originals` are those of the run's `Bundle`.

    In a `with` block, a file that the copy lacks is copied from beside the original code, just
    before it is opened.
    """

    def __init__(self, run: Path, originals: Mapping[str, Sequence[Path]]) -> None:
        super().__init__()
        self._originals = {run.resolve() / folder: [*files] for folder, files in originals.items()}

    def note(self, path: str, frame: FrameType | None, is_loaded: bool) -> None:
        for folder, (code, *others) in self._originals.items():
            if not Path(path).is_relative_to(folder) or Path(path).exists():
                continue
            name = Path(path).relative_to(folder)
            is_hidden = any(part.startswith((".", "__pycache__")) for part in name.parts)
            if not is_hidden and (original := code.parent / name).is_file():
                self._originals[folder].append(original)  # it counts towards the limit on data
                files = files_of(code, named=[*others, original])
                write_files(
                    folder, {key: files[key] for key in files if not (folder / key).exists()}
                )
