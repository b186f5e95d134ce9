"""One name for each image and each trial of a study. What may differ is never given one name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PureWindowsPath

from gazegraph._utils.spelling import natural
from gazegraph._utils.wording import counted, quoted, trials_listed
from gazegraph.geometry import Stimulus
from gazegraph.images import ImageFolder
from gazegraph.images.names import UNKNOWN_SCREEN, name_parts
from gazegraph.pipeline.trial import Trial
from gazegraph.pipeline.viewing import Viewing


def in_order(trials: list[Trial]) -> list[Trial]:
    """Number the trials that have no name, and sort by observer, trial and onset."""
    files = {name: natural(name.rpartition(".")[0]) for name in {t.source for t in trials}}
    counts: Counter[str] = Counter()
    for trial in sorted(trials, key=lambda trial: files[trial.source]):
        counts[trial.observer] += 1
        if not trial.named:
            trial.name, trial.named = str(counts[trial.observer]), True
    order = {name: natural(name) for name in {n for t in trials for n in (t.observer, t.name)}}
    return sorted(
        trials, key=lambda t: (order[t.observer], order[t.name], files[t.source], t.start_s)
    )


def shared_trial_names(trials: list[Trial]) -> Iterator[str]:
    sources: dict[tuple[str, str], str] = {}
    twice = [
        t.observer for t in trials if sources.setdefault((t.observer, t.name), t.source) != t.source
    ]
    if twice:
        yield (
            f"trials of one number come from two recordings of {quoted(twice)}. To tell them "
            "apart, use the column recording too."
        )
    counts = Counter((trial.observer, trial.name, trial.source) for trial in trials)
    if doubled := [(observer, name) for (observer, name, _), n in counts.items() if n > 1]:
        yield (
            f"several trials of one recording have the same number ({trials_listed(doubled)}). "
            "Each has its own rows, but a join by observer and trial would mix them."
        )


def by_image(viewings: list[Viewing]) -> dict[str, list[Viewing]]:
    groups = defaultdict(list)
    for viewing in viewings:
        groups[viewing.stimulus.image].append(viewing)
    return groups


def name_images(viewings: list[Viewing], images: ImageFolder | None) -> list[str]:
    """Make names alike for one image, and different for two. Returns notes on what was done."""
    _spell_alike(viewings)
    notes = []
    for image, group in by_image(viewings).items():
        if not image and len(group) > 1:
            _name_screens(group)
            notes.append(
                f"{counted(len(group), 'trial')} name no image, so their ROIs are not pooled. "
                "Trials are pooled once they have the same name under image."
            )
        elif image and len(names := _tell_apart(group, images)) > 1:
            notes.append(f'"{image}" stands for several images, which are now {quoted(names)}.')
    return notes


def _spell_alike(viewings: list[Viewing]) -> None:
    """Give one name to a file that Windows or macOS opened as Cat.JPG and as cat.jpg."""
    spellings = defaultdict(list)
    for viewing in viewings:
        if (stimulus := viewing.stimulus).file_bytes:
            spellings[name_parts(stimulus.image), stimulus.file_bytes].append(viewing)
    for group in spellings.values():
        name = min(viewing.stimulus.image for viewing in group)
        for viewing in group:
            _rename(viewing, name)


def _rename(viewing: Viewing, image: str) -> None:
    if image != viewing.stimulus.image:
        viewing.stimulus = replace(viewing.stimulus, image=image)


def _name_screens(viewings: list[Viewing]) -> None:
    seen: Counter[str] = Counter()
    for viewing in viewings:
        name = f"{UNKNOWN_SCREEN}{viewing.observer} trial {viewing.trial.name}"
        seen[name] += 1
        _rename(viewing, name if seen[name] == 1 else f"{name} ({seen[name]})")


def _folder(stimulus: Stimulus) -> str:
    return PureWindowsPath(stimulus.path).parent.name.casefold()


def _folders_differ(group: list[Viewing], images: ImageFolder | None) -> bool:
    """Say whether files of one name, whose bytes were not all recorded, may be different files.

    Two stations may keep their images in folders of different names. A folder of images that has
    just one such file settles that, unless one observer was shown both.
    """
    shown = {(v.observer, _folder(v.stimulus)) for v in group if v.stimulus.path}
    if len({folder for _, folder in shown}) < 2 or all(v.stimulus.digest for v in group):
        return False
    one_saw_both = len(shown) > len({observer for observer, _ in shown})
    return one_saw_both or images is None or len(images.namesakes(group[0].stimulus.image)) != 1


def _tell_apart(group: list[Viewing], images: ImageFolder | None) -> list[str]:
    """Rename different images that share a name, as happy/1.jpg and sad/1.jpg do."""
    stimuli, image = {viewing.stimulus for viewing in group}, group[0].stimulus.image
    by_folder = _folders_differ(group, images)
    marks: list[Callable[[Stimulus], object]] = [
        lambda s: s.extent and "{:g}x{:g}".format(*s.extent),
        lambda s: s.digest[:6],
        lambda s: s.file_bytes and f"{s.file_bytes} bytes",
    ]
    names = dict.fromkeys(stimuli, image)
    differ = [mark for mark in marks if len(set(filter(None, map(mark, stimuli)))) > 1]
    if by_folder or (differ and len({_folder(s) for s in stimuli if s.path}) > 1):
        names |= {s: "/".join(PureWindowsPath(s.path).parts[-2:]) for s in stimuli if s.path}
    for mark in differ:
        seen: dict[str, set[object]] = defaultdict(set)
        for stimulus, name in names.items():
            seen[name] |= {mark(stimulus)} if mark(stimulus) else set()
        names = {
            s: f"{n} ({mark(s)})" if len(seen[n]) > 1 and mark(s) else n for s, n in names.items()
        }
    for viewing in group:
        _rename(viewing, names[viewing.stimulus])
    return sorted(set(names.values()))
