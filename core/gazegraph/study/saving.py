"""Writing a study's tables, and the settings that repeat it."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazegraph import __version__
from gazegraph._utils.files import refuse_if_locked, refuse_to_overwrite, replacing
from gazegraph.errors import GazegraphError
from gazegraph.io.options import ReadOptions
from gazegraph.io.tabular.output import write_csv
from gazegraph.study.earlier_report import remove_report
from gazegraph.study.pooling import find_rois
from gazegraph.study.settings_file import RUN, absolute

if TYPE_CHECKING:
    import pandas as pd

    from gazegraph.study.study import Study

_ROWS_AT_ONCE = 100_000
TABLES = (
    *("trials", "viewings", "fixations", "saccades", "blinks", "gaps", "marks", "visits"),
    *("images", "rois", "transitions", "detections"),
)
"""Every study has these."""


def _asked_for(study: "Study") -> dict[str, object]:
    options = study.analysis
    return {
        "roi_tracks": any(scene.is_clip for scene in study.scenes.values()),
        "discovered_rois": True,  # older results lack it, so a file of that name may be the user's
        "periods": options.period and not study.period,
        "timecourse": options.bin_ms or options.compare,
        "pupil": options.pupil,
        "exclusions": options.excludes,
        **dict.fromkeys(("comparisons", "clusters", "difference_maps"), options.compare),
        "mne_events": options.mne_events,
        "samples": options.samples,
    }


def _names(study: "Study") -> list[str]:
    return [*TABLES, *(name for name, asked in _asked_for(study).items() if asked)]


def _earlier(folder: Path) -> list[str] | None:
    """Return the further tables of the results in a folder, or None if it holds no results."""
    settings = folder / "settings.json"
    if not (settings.is_file() and b'"gazegraph":' in (content := settings.read_bytes())):
        return None
    with suppress(ValueError):
        return list(json.loads(content).get("tables", []))
    return []


def check_folder(study: "Study", folder: Path) -> None:
    earlier = _earlier(folder)
    ours = [] if earlier is None else ["settings", *TABLES, *earlier]
    for path in folder / "settings.json", *(folder / f"{name}.csv" for name in _names(study)):
        refuse_to_overwrite(path, study.inputs)
        if path.exists() and path.stem not in ours:
            raise GazegraphError(
                f'"{path}" is not an earlier result, and is never overwritten. Change --out.'
            )
    # Before any file changes, so that new tables never stand beside old ones.
    for path in folder.glob("*.csv"):
        if path.stem in ours:
            refuse_if_locked(path)


def save(study: "Study", folder: Path) -> None:
    check_folder(study, folder)
    names, earlier = _names(study), _earlier(folder) or []
    if study.analysis.compare and study.parts[0].no_curves:
        names.remove("timecourse")
    find_rois(study.scenes)
    _ = study.compared  # first, so that its working memory is free again for the long tables
    long = ("fixations", "saccades", "visits") if study.batches.are_many else ()
    whole = (name for name in names if name not in (*long, "samples"))
    tables = {folder / f"{name}.csv": getattr(study, name) for name in whole}
    if folder.resolve() not in study.reported_in:
        remove_report(folder)
    # The tests of an earlier run must not pass for this one's.
    for name in _asked_for(study).keys() & set(earlier).difference(names):
        refuse_to_overwrite(path := folder / f"{name}.csv", study.inputs)
        path.unlink(missing_ok=True)
    described: dict[str, Any] = {"gazegraph": __version__, RUN: _run(study), "tables": names}
    described |= {"settings": asdict(study.all_trials[0].settings)}
    described |= {"pooled_by": Counter(scene.pool.method for scene in study.scenes.values())}
    described |= {"analysis": asdict(study.analysis)}
    for name in "options", "recordings", "failures", "notes":
        described[name] = getattr(study, name)
    with replacing(folder / "settings.json") as scratch:
        scratch.write_text(json.dumps(described, indent=2, default=str), encoding="utf-8")
    if long:  # memory counts for more than time
        for path, table in tables.items():
            _write(table, path, _ROWS_AT_ONCE // 10)
    else:
        with ThreadPoolExecutor() as threads:
            list(threads.map(_write, tables.values(), tables))
    for name in long:
        _write_in_parts(study.pieces(name), folder / f"{name}.csv")
    if study.analysis.samples:
        _write_in_parts(study.sample_parts(), folder / "samples.csv")


def _write(table: "pd.DataFrame", path: Path, rows: int = _ROWS_AT_ONCE) -> None:
    """Writing takes several times a table's memory, so a long one goes a part at a time."""
    if len(table) <= rows:
        write_csv(table, path)
    else:
        starts = range(0, len(table), rows)
        _write_in_parts((table.iloc[at : at + rows] for at in starts), path)


def _write_in_parts(tables: Iterable["pd.DataFrame"], path: Path) -> None:
    """Write tables of the same columns as one, without holding more than one of them."""
    with replacing(path) as scratch, scratch.open("wb") as file, tempfile.TemporaryDirectory() as f:
        part = Path(f) / "part.csv"
        for table in tables:
            write_csv(table, part)
            with part.open("rb") as written:
                if file.tell():
                    written.readline()
                shutil.copyfileobj(written, file)


def _run(study: "Study") -> dict[str, Any]:
    """Return the options of `analyze` that give this study again."""
    options = dict(study.options)
    stated = options.pop("stated", ())
    for name in {"eye", "fixations"}.difference(stated):
        if options.get(name) == getattr(ReadOptions, name):
            del options[name]  # a live recording's own choice must stand again
    screen = options.pop("screen", {})
    options |= {"screen_px": screen.get("size_px"), "px_per_degree": screen.get("px_per_degree")}
    options = study.run | options | study.analysis.changed
    given = {name: value for name, value in options.items() if value not in (None, {})}
    return absolute(given, Path.cwd())
