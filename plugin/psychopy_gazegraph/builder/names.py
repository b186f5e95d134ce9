"""The names that a Builder component gives to its stimuli."""

from collections.abc import Collection, Sequence
from itertools import zip_longest

from gazegraph._utils.spelling import as_text
from gazegraph.errors import GazegraphError


def table_names(given: object, components: Sequence[str], rois: Collection[str] = ()) -> list[str]:
    """Return a name for each component, by its place. A blank one keeps the component's.

    >>> table_names((" ", "neutral", None), ["left", "right"])
    ['left', 'neutral']
    """
    cells = given if isinstance(given, list | tuple) else as_text(given).split(",")
    names = [as_text(cell).strip() for cell in cells]
    if any(names[len(components) :]):
        raise GazegraphError(f"there are more names than stimuli ({', '.join(components)}).")
    names = [name or own for own, name in zip_longest(components, names[: len(components)])]
    for name in (name for name in names if [*names, *rois].count(name) > 1):
        raise GazegraphError(f'two stimuli are named "{name}". Give each its own name.')
    return names
