"""The supplement is Python, so it can run beside the library that it stands for."""

import csv
import datetime
import decimal
import json
import math
import operator
import posixpath
import re
import textwrap
import time
from importlib.resources import files
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transglot.languages.python import library


@pytest.fixture(scope="module")
def own():
    names = {"stands_for": lambda _: lambda made: made, "math": math, "re": re, "time": time}
    for part in (files(library) / "supplement").iterdir():
        exec("from __future__ import annotations\n" + part.read_text(), names)
    return SimpleNamespace(**names)


def outcome(work):
    try:
        return work()
    except (ArithmeticError, ValueError):
        return "fails"


def text_of(*pieces, most=14):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


many = settings(max_examples=150, derandomize=True, deadline=None)
decimals = st.from_regex(r"-?[0-9]{1,16}(\.[0-9]{1,16})?(E-?[0-9])?", fullmatch=True)
reals = st.integers(-8, 8).map(lambda each: each / 2)
moments = st.datetimes(datetime.datetime(1000, 1, 1), datetime.datetime(9000, 1, 1)).map(
    lambda each: each.timetuple()[:6]
)


@many
@given(
    text_of("a", "bc", "word", "1", "-", "--", " ", "  ", "\n", "\t", "."),
    st.integers(1, 9),
    text_of(">", most=2),
)
def test_text_wraps_as_in_the_library(own, text, width, indent):
    width += len(indent)
    assert own.wrap_lines(text, width, subsequent_indent=indent) == textwrap.wrap(
        text, width, subsequent_indent=indent
    )
    assert own.remove_indent(text) == textwrap.dedent(text)


@many
@given(text_of("a", "/", "."), text_of("b", "/", most=3))
def test_paths_are_those_of_posix(own, path, more):
    found = own.join_paths(path, more), own.base_name(path), own.folder_name(path), own.split_extension(path)
    assert found == (posixpath.join(path, more), *posixpath.split(path)[::-1], posixpath.splitext(path))


@many
@given(text_of("a", ",", '"', "\n", " "))
def test_rows_are_read_as_in_the_library(own, text):
    lines = text.splitlines(keepends=True)
    assert list(own.csv_rows(lines)) == list(csv.reader(lines))


def test_json_escapes_every_character(own):
    text = "".join(map(chr, range(300)))
    assert own.json_text(text) == json.dumps(text)


@many
@given(decimals, decimals, st.sampled_from([name for name in dir(decimal) if re.match("ROUND_[A-Z]", name)]))
def test_decimals_have_the_same_digits(own, left, right, rounding):
    def results(number):
        a, b = number(left), number(right)
        binary = operator.add, operator.sub, operator.mul, operator.truediv, operator.lt, operator.eq
        others = [
            lambda: a.quantize(number("0.01"), rounding),
            lambda: (-a, abs(a), a.normalize(), int(a), float(a), round(a, 1), a**2),
            lambda: f"{a:>30,.2f}|{a:f}|{a:<20}|{a:,}",
        ]
        return [str(outcome(lambda op=op: op(a, b))) for op in binary] + [
            str(outcome(each)) for each in others
        ]

    assert results(own.Decimal) == results(decimal.Decimal)


@many
@given(reals, reals, reals, reals, st.integers(-3, 5))
def test_complex_numbers_compute_and_print_alike(own, a, b, c, d, power):
    def results(number):
        x, y = number(a, b), number(c, d)
        return repr([x + y, x - y, x * y, -x, outcome(lambda: x / y), outcome(lambda: x**power)])

    assert results(own.Complex) == results(complex)


@many
@given(moments, moments, st.integers(-(10**7), 10**7))
def test_times_compute_and_print_alike(own, one, other, seconds):
    def results(moment, span):
        a, b, step = moment(*one), moment(*other), span(0, seconds)
        found = (
            a - b,
            a + step,
            step.__rsub__(a) if span is own.TimeSpan else a - step,
            a.date() + step,
            a < b,
            a.replace(day=1),
        )
        return (
            list(map(str, found)),
            a.isoformat(),
            a.strftime("%Y %y %m %d %H %I %M %S %j %a %A %b %B %p %%"),
        )

    assert results(own.DateTime, own.TimeSpan) == results(datetime.datetime, datetime.timedelta)


@many
@given(
    st.from_regex(r"[0-9]{4}-[0-3]?[0-9]-[0-3]?[0-9] +[0-2]?[0-9]:[0-6]?[0-9]x?", fullmatch=True),
)
def test_times_are_parsed_alike(own, text):
    found, wanted = (
        str(outcome(lambda parse=parse: parse(text, "%Y-%m-%d %H:%M")))
        for parse in (own.parse_time, datetime.datetime.strptime)
    )
    assert found == wanted
