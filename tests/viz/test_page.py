import shutil

import numpy as np
import pandas as pd
import pytest
from random_trees import bushy, chain, model_of, random_rows, random_tree
from seeing_trees import textbook

import infotree
from infotree.model.wording import value_text, visible

pytestmark = pytest.mark.filterwarnings("ignore:Values not seen")
# Fills in the form for each row, and reports what the page then shows and computes.
TRY_ROWS = """rows => rows.map((typed) => {
  const row = {};
  for (const [j, input] of Object.entries(fields)) {
    input.value = typed[j];
    row[j] = readValue(model.columns[j], input.value);
  }
  byId("row").dispatchEvent(new Event("input"));
  return [byId("prediction").textContent, route(row).probabilities];
})"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_page(viewport={"width": 1400, "height": 800}, offline=True)
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("console", lambda message: page.faults.append(message.text))
    page.on("request", lambda sent: sent.url.endswith("tree.html") or page.faults.append(sent.url))
    return page


@pytest.fixture
def opened(tab, tmp_path):
    def open_page(model, **options):
        tab.goto(model.draw(tmp_path / "tree.html", **options).as_uri())
        return tab

    tab.faults.clear()
    yield open_page
    assert tab.faults == []


def selected(page):
    return int(page.get_attribute("#view", "aria-activedescendant").removeprefix("node-"))


def place(page, node):
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.locator(f"#node-{node} .card").bounding_box()


def typed(column, value):
    if pd.isna(value):
        return ""
    return str(column.codes.get(value, -1)) if column.has_categories else value_text(value)


@pytest.mark.parametrize("seed", range(12))
def test_predictions_equal_the_models(opened, seed):
    model, X = model_of(random_tree(seed)), random_rows(seed, 60)
    rows = [[typed(c, X[c.name].iloc[i]) for c in model.schema_.columns] for i in range(len(X))]
    labels, probabilities = zip(*opened(model).evaluate(TRY_ROWS, rows), strict=True)
    assert list(labels) == [visible(value_text(label)) for label in model.predict(X)]
    assert np.allclose(probabilities, model.predict_proba(X), rtol=0, atol=1e-12)


def test_typing_a_row_lights_its_path(opened):
    model, X, _ = textbook("golf", infotree.C45Classifier)
    page = opened(model)
    outlook, humidity = X.columns[[0, 2]]
    page.get_by_label(outlook).select_option(label=X[outlook].iloc[0])
    assert "2 paths" in page.inner_text("#answer")
    for value in 75, 76:
        page.get_by_label(humidity).fill(str(value))
        row = X.iloc[0].to_dict() | {humidity: value}
        assert page.inner_text("#prediction") == model.predict(row)[0]
        lit = page.locator(".item.lit").evaluate_all("all => all.map(each => +each.dataset.node)")
        assert lit == model.decision_path(row).indices.tolist()
    page.get_by_label(humidity).fill("7o")
    assert f"Write {humidity} like 2.5" in page.inner_text("#answer")
    page.click("#clear")
    assert page.locator(".lit").count() == 0


def test_local_times_follow_the_clocks(opened):
    moments = pd.date_range("2024-10-26 22:00", periods=8, freq="h", tz="UTC")
    X = pd.DataFrame({"at": moments.tz_convert("Europe/Berlin")})
    model = infotree.ID3Classifier().fit(X, list("abcdefgh"))
    page = opened(model)
    for text in "2024-10-27 01:00", "2024-10-27 03:00", "2024-10-27T02:00+01:00", "2024-10-27":
        page.fill("#column-0", text)
        assert page.inner_text("#prediction") == model.predict({"at": text})[0]
    for text in "2024-10-27 02:30", "2024-02-30":  # The first happens twice, the second never.
        page.fill("#column-0", text)
        assert page.get_attribute("#column-0", "aria-invalid") == "true"


def test_the_mouse_selects_folds_pans_and_zooms(opened):
    page = opened(textbook("play-tennis")[0])
    page.click("#node-4 .card")
    details = page.inner_text("#details")
    assert all(each in details for each in ("Outlook = Sunny", "Humidity = High", "3 rows"))
    page.click("#node-1 .toggle")
    assert page.locator("#node-4").count() == 0 and "+2 leaves" in page.inner_text("#node-1")
    page.click("#node-1 .toggle")
    before = place(page, 4)
    page.mouse.move(30, 100)
    page.mouse.down()
    page.mouse.move(90, 140)
    page.mouse.up()
    after = place(page, 4)
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((60, 40), abs=0.1)
    page.mouse.wheel(0, 200)
    page.wait_for_function("() => camera.scale < 1")
    assert place(page, 4)["width"] < before["width"]


def test_the_keyboard_reaches_everything(opened):
    page = opened(textbook("play-tennis")[0])
    for _ in range(6):
        page.keyboard.press("Tab")
    moves = ["ArrowRight", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowUp", "ArrowLeft"]
    assert [page.keyboard.press(key) or selected(page) for key in moves] == [1, 2, 3, 6, 5, 1]
    page.keyboard.press("Enter")
    assert page.get_attribute("#node-1", "aria-expanded") == "false"
    before = place(page, 1)
    page.keyboard.press("Shift+ArrowLeft")
    assert place(page, 1)["x"] > before["x"]
    page.keyboard.press("+")
    assert place(page, 1)["width"] > before["width"]
    while page.evaluate("document.activeElement.id") != "column-0":
        page.keyboard.press("Tab")
    page.keyboard.type("Over")
    assert page.inner_text("#prediction") == "Yes"


@pytest.mark.parametrize("make", [bushy, chain])
def test_thousands_of_nodes_keep_few_elements(opened, make):
    model = model_of(make(5000))
    page = opened(model)
    page.click("#unfold-all")
    assert all(0 < place(page, node)["y"] < 800 for node in (0, 1))
    page.fill("#column-0", "4321.5")
    assert selected(page) == model.apply([[4321.5]])[0]
    assert 0 < place(page, selected(page))["y"] < 800
    page.click("#fit")
    assert page.locator("#world *").count() < 3000


def test_options_set_the_first_view(opened):
    model, X, y = textbook("play-tennis")
    assert opened(model, max_depth=1).locator(".item").count() == 4
    assert selected(opened(model, root=3)) == 3
    page = opened(model, highlight=X.iloc[5])
    assert (page.inner_text("#prediction"), selected(page)) == ("No", model.apply(X)[5])
    with pytest.raises(ValueError, match="pictures"):
        opened(model, data=(X, y))


def test_names_stay_literal(opened):
    text = "</script><b>&amp;{{ 1 }}\"'\\"
    X, y = pd.DataFrame({text: [text, "<!--"]}), pd.Series([text, "__proto__"], name=text)
    page = opened(infotree.ID3Classifier().fit(X, y), highlight=X.iloc[0])
    for where in "h1", "#prediction", "#node-0 .title", ".lit .label", "#row span":
        assert page.text_content(where) == text


def test_a_single_leaf(opened):
    page = opened(infotree.C45Classifier().fit([[1]], ["only"]))
    assert "Predicts only" in page.inner_text("#details")
