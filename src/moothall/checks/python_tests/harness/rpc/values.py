"""List the types that are copied between the processes, and how to take apart and rebuild each.

Only these constructors ever run on what the draft sends. A subclass is never copied, since it could
compare as it likes.
"""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections import OrderedDict, deque
from collections.abc import Callable
from importlib import import_module
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple


class Recipe(NamedTuple):
    """How to copy the values of one type."""

    parts: Callable[[Any], Any]
    """Returns the arguments for `build`. A mutable value is built empty, and then filled."""
    build: Callable[..., Any] = lambda kind, *parts: kind(*parts)
    items: Callable[[Any], list[Any]] | None = None
    """Returns the contents of a mutable value, for `fill`."""
    fill: Callable[[Any, list[Any]], object] | None = None


def _fields(*names: str) -> Recipe:
    return Recipe(lambda value: [getattr(value, name) for name in names])


def _nothing(_: object) -> tuple[()]:
    return ()


def _collection(kind: Any, add: Any, parts: Any = _nothing) -> Recipe:
    def fill(value: Any, items: list[Any]) -> None:
        kind.clear(value)
        add(value, items)

    return Recipe(parts, items=lambda value: list(kind.__iter__(value)), fill=fill)


def _mapping(kind: Any, parts: Any = _nothing) -> Recipe:
    def fill(value: Any, items: list[Any]) -> None:
        kind.clear(value)
        for key, item in zip(items[::2], items[1::2], strict=True):
            kind.__setitem__(value, key, item)

    return Recipe(parts, items=lambda value: list(chain(*kind.items(value))), fill=fill)


def _clock(*names: str) -> Recipe:
    fields = attrgetter("fold", *names, "hour", "minute", "second", "microsecond", "tzinfo")
    return Recipe(fields, lambda kind, fold, *parts: kind(*parts, fold=fold))


def _view(of: Callable[[Any], Any]) -> Recipe:
    return Recipe(tuple, lambda _, *items: of(items))


def _array_parts(array: Any) -> tuple[Any, ...]:
    return array.shape, array.dtype


def _array_items(array: Any) -> list[Any]:
    return array.ravel().tolist() if array.dtype.hasobject else [array.tobytes()]


def _fill_array(array: Any, items: list[Any]) -> None:
    # Bytes are never read as objects: they would be pointers of the draft's choosing.
    if array.dtype.hasobject:
        for place, item in zip(import_module("numpy").ndindex(array.shape), items, strict=True):
            array[place] = item
    elif array.nbytes:
        array[...] = import_module("numpy").frombuffer(items[0], array.dtype).reshape(array.shape)


def _pandas_values(column: Any) -> tuple[Any, ...]:
    """Return the values of a series or an index, and their type."""
    dtype = column.dtype
    if name_of(type(dtype)) == "numpy.dtype":
        return column.to_numpy(copy=True), dtype
    is_category = name_of(type(dtype)) == "pandas.CategoricalDtype"
    return tuple(column), dtype if is_category else str(dtype)


def _build_series(kind: Any, values: Any, dtype: Any, index: Any, name: Any) -> Any:
    return kind(values, dtype=dtype, index=index, name=name)


def _frame_items(frame: Any) -> list[Any]:
    columns = (_pandas_values(frame.iloc[:, place]) for place in range(frame.shape[1]))
    return [frame.index, frame.columns, *columns]


def _fill_frame(frame: Any, items: list[Any]) -> None:
    pandas = import_module("pandas")
    index, names, *columns = items
    series = {n: pandas.Series(values, dtype=dtype) for n, (values, dtype) in enumerate(columns)}
    filled = pandas.DataFrame(series, index=range(len(index)))
    filled.index = index
    filled.columns = names
    frame.__init__(filled)


_DICT = _mapping(dict)
_TEXT = Recipe(lambda value: [str(value)])
_INDEX = Recipe(
    lambda index: (*_pandas_values(index), index.name, getattr(index, "freqstr", None)),
    lambda kind, values, dtype, name, step: kind(
        values, dtype=dtype, name=name, **({"freq": step} if step else {})
    ),
)

RECIPES: dict[str, Recipe] = {
    "builtins.int": Recipe(lambda n: [hex(int.__int__(n))], lambda kind, text: kind(text, 16)),
    "builtins.float": Recipe(lambda number: [float.__float__(number)]),
    "builtins.str": Recipe(lambda text: [str.__str__(text)]),
    "builtins.complex": _fields("real", "imag"),
    "builtins.bytes": Recipe(lambda b: [b64encode(b).decode()], lambda _, text: b64decode(text)),
    "builtins.tuple": Recipe(lambda items: tuple.__iter__(items), lambda _, *items: items),
    "builtins.frozenset": Recipe(frozenset.__iter__, lambda kind, *items: kind(items)),
    "builtins.range": _fields("start", "stop", "step"),
    "builtins.slice": _fields("start", "stop", "step"),
    "builtins.ellipsis": Recipe(_nothing, lambda _: ...),
    "builtins.NotImplementedType": Recipe(_nothing, lambda _: NotImplemented),
    "builtins.dict_keys": _view(lambda keys: dict.fromkeys(keys).keys()),
    "builtins.dict_values": _view(lambda values: dict(enumerate(values)).values()),
    "builtins.dict_items": _view(lambda items: dict(items).items()),
    "builtins.list": _collection(list, list.extend),
    "builtins.set": _collection(set, set.update),
    "builtins.bytearray": _collection(bytearray, bytearray.extend),
    "builtins.dict": _DICT,
    "collections.deque": _collection(deque, deque.extend, lambda queue: ((), queue.maxlen)),
    "collections.Counter": _DICT,
    "collections.OrderedDict": _mapping(OrderedDict),
    "collections.defaultdict": _mapping(dict, lambda mapping: [mapping.default_factory]),
    "types.SimpleNamespace": Recipe(
        _nothing,
        items=lambda names: list(chain(*vars(names).items())),
        fill=lambda names, items: _DICT.fill and _DICT.fill(vars(names), items),
    ),
    "array.array": Recipe(
        lambda array: [array.typecode],
        items=lambda array: [array.tobytes()],
        fill=lambda array, items: array.__setitem__(
            slice(None), type(array)(array.typecode, items[0])
        ),
    ),
    "datetime.date": _fields("year", "month", "day"),
    "datetime.time": _clock(),
    "datetime.datetime": _clock("year", "month", "day"),
    "datetime.timedelta": _fields("days", "seconds", "microseconds"),
    "datetime.timezone": Recipe(lambda zone: zone.__getinitargs__()),
    "zoneinfo.ZoneInfo": _fields("key"),
    "decimal.Decimal": _TEXT,
    "fractions.Fraction": _fields("numerator", "denominator"),
    "uuid.UUID": _TEXT,
    "re.Pattern": Recipe(
        attrgetter("pattern", "flags"), lambda _, *p: import_module("re").compile(*p)
    ),
    "logging.Logger": Recipe(
        lambda log: [log.name], lambda _, name: import_module("logging").getLogger(name)
    ),
    **{
        f"pathlib.{pure}{system}Path": _TEXT
        for pure in ("", "Pure")
        for system in ("Posix", "Windows")
    },
    "numpy.dtype": Recipe(lambda dtype: [dtype.descr if dtype.names else dtype.str]),
    "numpy.ndarray": Recipe(
        _array_parts, lambda _, *p: import_module("numpy").zeros(*p), _array_items, _fill_array
    ),
    "numpy.generic": Recipe(
        lambda scalar: [import_module("numpy").array(scalar)], lambda _, array: array[()]
    ),
    "pandas.DataFrame": Recipe(_nothing, items=_frame_items, fill=_fill_frame),
    "pandas.Series": Recipe(
        _nothing,
        items=lambda series: [*_pandas_values(series), series.index, series.name],
        fill=lambda series, items: series.__init__(_build_series(type(series), *items)),
    ),
    "pandas.Index": _INDEX,
    "pandas.DatetimeIndex": _INDEX,
    "pandas.TimedeltaIndex": _INDEX,
    "pandas.PeriodIndex": _INDEX,
    "pandas.IntervalIndex": _INDEX._replace(parts=lambda i: (*_pandas_values(i), i.name, None)),
    "pandas.CategoricalIndex": _INDEX,
    "pandas.RangeIndex": Recipe(
        attrgetter("start", "stop", "step", "name"),
        lambda kind, start, stop, step, name: kind(start, stop, step, name=name),
    ),
    "pandas.MultiIndex": Recipe(
        lambda index: (tuple(index.names), *map(index.get_level_values, range(index.nlevels))),
        lambda kind, names, *levels: kind.from_arrays(levels, names=names),
    ),
    "pandas.CategoricalDtype": _fields("categories", "ordered"),
    "pandas.Interval": _fields("left", "right", "closed"),
    "pandas.Period": Recipe(lambda period: [str(period), period.freqstr]),
    "pandas.Timedelta": Recipe(lambda span: [span.to_timedelta64()]),
    "pandas.Timestamp": Recipe(
        lambda time: (time.to_datetime64(), time.tz and str(time.tz)),
        lambda kind, utc, zone: kind(utc, tz="UTC").tz_convert(zone) if zone else kind(utc),
    ),
    "pandas.NAType": Recipe(_nothing, lambda _: import_module("pandas").NA),
    "pandas.NaTType": Recipe(_nothing, lambda _: import_module("pandas").NaT),
}

BASES = (OrderedDict, deque, int, float, complex, str, bytes, tuple, frozenset, list, set, dict)
"""A proxy for an instance of a subclass of one of these derives from it, and holds its value."""


def name_of(kind: type) -> str:
    """Return a class's key in `RECIPES`. NumPy's scalars share one, and so do its data types."""
    package = str(kind.__module__).partition(".")[0]
    if package == "numpy":
        for base in kind.__mro__:
            if base.__name__ in ("generic", "dtype"):
                return f"numpy.{base.__name__}"
    return f"{package}.{kind.__name__}"


def base_of(kind: type) -> type | None:
    """Return the first of `BASES` that the class derives from."""
    return next((base for base in BASES if base in kind.__mro__), None)


def build(name: str, parts: list[Any]) -> Any:
    """Rebuild a value from the name of its recipe and its parts."""
    recipe = RECIPES[name]
    package, _, kind = name.partition(".")
    return recipe.build(getattr(import_module(package), kind, None), *parts)


def copy_as(kind: type, value: Any) -> Any:
    """Return an instance of a subclass of `kind` as a plain value of `kind`."""
    recipe = RECIPES[name_of(kind)]
    copy = build(name_of(kind), list(recipe.parts(value)))
    if recipe.items and recipe.fill:
        recipe.fill(copy, recipe.items(value))
    return copy
