"""The two figures that keep data in their own way: labelled points, and pasted text."""

import numpy as np
import pytest
from playwright.sync_api import expect
from traitlets import TraitError

import gpnp
from gpnp.figures import live
from tests.browser.test_live import View, assert_agrees, controls, opened


@pytest.fixture(scope="module")
def figures():
    return {"Classifier": live.Classifier(), "PastedData": live.PastedData()}


@pytest.fixture(scope="module")
def both(browser, figures, tmp_path_factory):
    path = tmp_path_factory.mktemp("live") / "both.html"
    body = "".join(figure.html() for figure in figures.values())
    path.write_text(f'<!doctype html><meta charset="utf-8">{body}', "utf-8")
    yield from opened(browser, path.as_uri(), viewport={"width": 820, "height": 700})


@pytest.fixture
def plane(both, figures):
    return View(both, "Classifier").reset(figures["Classifier"])


@pytest.fixture
def pasted(both):
    view = View(both, "PastedData")
    view.press("Reset")
    return view


def paste(view, text):
    """The message that the text gets."""
    view.root.locator("textarea").fill(text)
    return view.ask("root => root.querySelector('[role=status]').textContent")


def assert_agrees_at_the_sliders_ends(view, figure, data):
    sliders = controls(figure, "slider")
    for ends in [[], ["low"] * 3, ["high"] * 3, ["high", "high", "low"], ["low", "high", "low"]]:
        assert_agrees(view, figure, data | {s["name"]: s[end] for s, end in zip(sliders, ends)})


@pytest.mark.parametrize(
    ("x1", "labels"),
    [([], []), ([1, 1], [0, 1]), ([0, 1], [1, 1]), (np.linspace(-6, 6, 60).tolist(), [0, 1] * 30)],
    ids=["no points", "both labels on one input", "one class", "sixty"],
)
def test_the_classifier_matches_python_with_awkward_points(plane, figures, x1, labels):
    data = {"x1": x1, "x2": np.sin(x1).tolist(), "labels": labels}
    assert_agrees_at_the_sliders_ends(plane, figures["Classifier"], data)
    assert figures["Classifier"].still().legends


def test_points_of_either_class_are_added_moved_and_removed(plane):
    plane.set(x1=[-5], x2=[-2], labels=[1])
    mouse, points = plane.page.mouse, plane.root.locator(".live-point")
    plane.press("Class 0")
    mouse.click(*plane.spot(0.75, 0.25))
    mouse_x = plane["x1"][1]
    mouse.down()
    mouse.move(*plane.spot(0.25, -0.1), steps=2)
    mouse.up()
    assert [mouse_x, plane["x1"][1], plane["x2"][1]] == pytest.approx([3, -3, 3], abs=0.05)
    plane.press("Class 1")
    plane.press("Add a point")
    assert plane["labels"] == [1, 0, 1]
    points.last.press("ArrowRight")
    points.first.press("Delete")
    assert plane["labels"] == [0, 1] and plane["x1"][1] > 0
    expect(points.first).to_have_attribute("title", "class 0")
    plane.press("Clear")
    assert plane["x1"] == plane["x2"] == plane["labels"] == []


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([5], [7]),
        ([1, 1, 1], [0.1, 0.1, 0.1]),
        ([1.7e9, 1.7e9 + 60, 1.7e9 + 200], [2e12, -1e12, 5e11]),
        ([1e-9, 2e-9, 4e-9], [1e-7, 3e-7, 2e-7]),
        (list(range(200)), np.sin(np.arange(200) / 9).tolist()),
    ],
    ids=["one row", "constant", "huge", "tiny", "two hundred"],
)
def test_pasted_data_match_python_in_any_units(pasted, figures, x, y):
    data = {"x": x, "y": y, "kernel": "trend"}
    assert_agrees_at_the_sliders_ends(pasted, figures["PastedData"], data)


@pytest.mark.parametrize(
    ("text", "names", "report"),
    [
        ("1\t2.5\n3\t-4", "xy", "Read 2 rows."),
        ("\ufeffa,b\r\n1,2.5\r\n3, -4e0\r\n\r\n", "ab", "under a header"),
        ("# note\n  1   2.5 \n  3  −4", "xy", "Read 2 rows."),
        ("a;b;\n1;2,5;\n3;-4;\n;;", "ab", "decimal commas"),
        ("1 2,5\n3 -4", "xy", "decimal commas"),
        ("1,0, 2,500\n3, -4", "xy", "decimal commas"),
        ('"a","b"\n"1","2,5"\n"3","-4"', "ab", "decimal commas"),
        ("1\t2.5\n2\t\n\t9\n2\tNA\n3\t-4", "xy", "Left out 3"),
    ],
)
def test_columns_are_read_as_people_write_them(pasted, text, names, report):
    assert report in paste(pasted, text)
    assert [pasted["x"], pasted["y"], pasted["names"]] == [[1, 3], [2.5, -4], list(names)]
    expect(pasted.root.locator("textarea")).to_have_value(text.replace("\r", ""))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "Paste two columns"),
        ("x,y", "No row has two numbers"),
        ("1\n2", "Line 1 has one column"),
        ("1,2\n\n3,4,5", "Line 3 has 3 columns"),
        ("2020-01-01,5\n2020-01-02,6", "Line 1: “2020-01-01” is not a number"),
        ("1\t1,250\n2\t3,500", "could mark thousands or decimals"),
        ("0,5\t1.250", "has a comma but"),
        ("1 1e999", "beyond"),
        pytest.param("1 2\n" * 201, "There are 201 rows", id="too many rows"),
        pytest.param("1" * 100_001, "too much text", id="too long"),
    ],
)
def test_unreadable_text_is_explained_and_changes_nothing(pasted, text, message):
    before = pasted.picture()
    assert message in paste(pasted, text)
    assert pasted.picture() == before
    pasted.press("Reset")
    assert pasted.root.locator("textarea").input_value().startswith("year\tsunspots\n1950\t")


def test_the_text_follows_data_that_are_set_from_outside(pasted):
    pasted.set(x=[1, 2], y=[3, 4])
    pasted.set(y=[5, 6])
    expect(pasted.root.locator("textarea")).to_have_value("year\tsunspots\n1\t5\n2\t6")


def test_pasted_text_stays_text(pasted):
    paste(pasted, "<em>a_b</em>\t$^$\n1\t2")
    expect(pasted.root.locator(".live-xlabel")).to_have_text("<em>a_b</em>")
    assert "“<em>2</em>”" in paste(pasted, "1\t<em>2</em>")
    assert pasted.root.locator("em").count() == 0
    assert "<em>" not in live.PastedData(names=["<em>", "$^$"]).html()


def test_the_button_finds_the_peak_that_python_finds(pasted):
    pasted.press("Fit by evidence")
    figure = live.PastedData()
    best = gpnp.fit(figure.gp(), figure.x, figure.y).log_marginal_likelihood(figure.x, figure.y)
    found = pasted.ask("root => root.live.numbers().evidence")
    assert found == pytest.approx(best.item(), abs=0.01)


@pytest.mark.parametrize(
    ("kind", "traits", "message"),
    [
        (live.Classifier, {"x1": [0]}, "equally long"),
        (live.Classifier, {"x1": [0], "x2": [0], "labels": [2]}, "0 or 1"),
        (live.Classifier, {"x1": [0], "x2": [4], "labels": [1]}, "x2 must lie within"),
        (live.PastedData, {"x": [0]}, "x has 1 rows but y has 59"),
        (live.PastedData, {"x": [0], "y": [float("nan")]}, "must be finite"),
        (live.PastedData, {"x": range(201), "y": range(201)}, "holds 1 to 200"),
    ],
)
def test_bad_traits_are_refused(kind, traits, message):
    with pytest.raises(TraitError, match=message):
        kind(**traits)
