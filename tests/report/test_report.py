"""The report, as a colleague's browser shows it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from samples import as_dataset, houses

from kriglet.app.compare.comparison import compare
from kriglet.app.compare.folds import cross_validation
from kriglet.app.models.catalog import Settings
from kriglet.app.report.comparison import comparison_page

CHROMIUM = shutil.which("chromium")
TARGET = "<b>price</b> & $x^$"
LEVEL = '"><img src=x>'
LONG = "floor_area_" * 8


def page_for(models):
    table = houses(50).replace({"Bern": LEVEL, "Genève": "\x1b[31m日本"})
    table.loc[8, "price"] += 300
    table = table.rename(columns={"price": TARGET, "area": LONG})
    plan = cross_validation(as_dataset(table, TARGET), folds=2)
    return comparison_page(compare(plan, models, Settings()))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_text(page_for(["mean", "least-squares", "boosting", "gp"]), encoding="utf-8")
    return path


@pytest.fixture(scope="module", params=[1200, 360], ids=["desktop", "phone"])
def page(request):
    if CHROMIUM is None:
        pytest.skip("needs chromium on the PATH")
    address = request.getfixturevalue("report").as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": request.param, "height": 800})
        page.trouble = []
        page.on("console", lambda message: page.trouble.append(message.text))
        page.on("request", lambda each: each.url == address or page.trouble.append(each.url))
        page.goto(address)
        yield page
        browser.close()


def test_page_needs_nothing_else_and_every_plot_draws(page):
    assert page.trouble == []
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == 4 + 1 + 3
    assert min(widths) > 0


def test_verdict_is_on_the_first_screen_and_nothing_overflows(page):
    assert page.locator("#verdict").bounding_box()["y"] < 400
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


def test_paper_needs_no_scrolling(page):
    screen = page.viewport_size
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})  # A4, less its margins
    width = page.evaluate("document.documentElement.scrollWidth")
    page.emulate_media(media="screen")
    page.set_viewport_size(screen)
    assert width <= 680


def test_names_and_cells_stay_text(page):
    assert page.inner_text("h1") == f"Predicting {TARGET}"
    assert LEVEL in page.inner_text("#columns")
    assert page.locator("b").count() == 0


def test_tables_name_the_best_model_and_the_odd_row(page):
    assert page.inner_text("#models .best td") == "Gaussian process"
    assert "10" in page.locator("#surprises tbody td:first-child").all_inner_texts()[:3]


@pytest.mark.parametrize("model", ["boosting", "ridge"])
def test_sections_without_their_model_are_left_out(model):
    html = page_for([model])
    assert "What each input does" not in html
    assert ("most surprising rows" in html) == (model == "ridge")
