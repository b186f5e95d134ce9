"""Finding a study's images."""

from itertools import takewhile
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from gazegraph.errors import GazegraphError
from gazegraph.images.names import MEDIA_SUFFIXES, is_clip


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def _shared_folders(path: Path, folders: list[str]) -> int:
    """Return how many of the folders above a file are the last of these."""
    pairs = zip(reversed(path.absolute().parent.parts), reversed(folders), strict=False)
    return len(list(takewhile(lambda pair: _folded(pair[0]) == pair[1], pairs)))


class ImageFolder:
    """The images and clips in a folder and below it, found by the names in recordings."""

    def __init__(self, folder: Path | str) -> None:
        root = Path(folder)
        if not root.exists():
            raise GazegraphError(f'the image folder "{root}" does not exist. Check its name.')
        found = [root] if root.is_file() else sorted(root.rglob("*"))
        self.root = root.parent if root.is_file() else root
        self.files = [
            path
            for path in found
            if path.suffix.lower() in MEDIA_SUFFIXES
            and not any(part.startswith(".") for part in path.relative_to(self.root).parts)
        ]
        if not self.files:
            raise GazegraphError(f'"{root}" holds no images. Put JPEG, PNG or MP4 there.')
        self.paths = [path for path in self.files if not is_clip(path)]
        """The still images."""
        self.clips = [path for path in self.files if is_clip(path)]
        self._by_name: dict[str, list[Path]] = {}
        for path in self.files:
            for name in {_folded(path.name), _folded(path.stem)}:
                self._by_name.setdefault(name, []).append(path)

    def name(self, path: Path) -> str:
        """Return the file's name, with its subfolder where another file shares that name."""
        shared = len(self._by_name[_folded(path.name)]) > 1
        return path.relative_to(self.root).as_posix() if shared else path.name

    def namesakes(self, name: str) -> list[Path]:
        """Return the files of this name, in whichever folder."""
        return self._by_name.get(_folded(PureWindowsPath(name).name), [])

    def find(self, name: str) -> Path | None:
        """Return the file for `name`, which may lack its suffix or carry another system's path."""
        *folders, last = [_folded(part) for part in PureWindowsPath(name).parts] or [""]
        matches = self.namesakes(last)
        if len(matches) > 1:
            shared = {path: _shared_folders(path, folders) for path in matches}
            exact = [path for path in matches if self.name(path) == name]
            matches = exact or [path for path in matches if shared[path] == max(shared.values())]
        if len(matches) > 1:
            raise GazegraphError(
                f'the image "{name}" could be "{matches[0]}" or "{matches[1]}". '
                "Give a folder that holds only one of them."
            )
        return matches[0] if matches else None

    def require(self, name: str) -> Path:
        if (path := self.find(name)) is None:
            raise GazegraphError(
                f'the image "{name}" is not in "{self.root}". Give its folder with --images.'
            )
        return path
