"""Calling the functions that the catalogue names, from compiled code.

Numba cannot loop over functions at no cost, so the branches are built here, as if written by hand.
"""

from collections.abc import Callable, Iterable, Mapping
from pkgutil import resolve_name
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from skyshrike.decode.records import Next
from skyshrike.kernels.jit import Record
from skyshrike.kernels.wire import Bytes

_NEXT = types.UniTuple(types.int64, 2)


def first_to_know(names: Iterable[str], first: int) -> Callable[[Bytes, Record], int]:
    """Asks each in turn. It gives the number of the one that says yes, from `first` on, or 0."""

    @intrinsic
    def recognise(typing: Any, payload: Any, packet: Any) -> Any:
        calls = [_call(typing, name, (payload, packet), types.boolean) for name in names]

        def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            found = cgutils.alloca_once_value(builder, cgutils.intp_t(0))
            for number, call in enumerate(calls, first):
                with builder.if_then(cgutils.is_null(builder, builder.load(found))):
                    knows = call(context, builder, arguments)
                    builder.store(builder.select(knows, *map(cgutils.intp_t, (number, 0))), found)
            return builder.load(found)

        return types.intp(payload, packet), build

    return recognise


def by_number(
    numbers: Mapping[str, Iterable[int]],
) -> Callable[[int, Next, Bytes, int, Record], Next]:
    """Calls the one that has `number`. If none has, it gives `otherwise`."""

    @intrinsic
    def decode(typing: Any, number: Any, otherwise: Any, frame: Any, at: Any, packet: Any) -> Any:
        calls = {name: _call(typing, name, (frame, at, packet), _NEXT) for name in numbers}

        def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            wanted, default, *passed = arguments
            result, end = cgutils.alloca_once_value(builder, default), builder.append_basic_block()
            switch = builder.switch(wanted, end)
            for name, call in calls.items():
                builder.position_at_end(case := builder.append_basic_block())
                for each in numbers[name]:
                    switch.add_case(each, case)
                builder.store(call(context, builder, passed), result)
                builder.branch(end)
            builder.position_at_end(end)
            return builder.load(result)

        return _NEXT(types.int64, _NEXT, frame, at, packet), build

    return decode


def _call(typing: Any, name: str, given: tuple[Any, ...], wanted: Any) -> Callable[..., Any]:
    """Compile the function for these types. Its module is imported only now."""
    function = typing.resolve_value_type(resolve_name(name))
    signature = typing.resolve_function_type(function, given, {})

    def call(context: Any, builder: Any, arguments: Any) -> Any:
        result = context.get_function(function, signature)(builder, arguments)
        return context.cast(builder, result, signature.return_type, wanted)

    return call
