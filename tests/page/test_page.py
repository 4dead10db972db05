"""--format html, as a person uses it in a browser."""

import re

import pytest
from support import PROGRAMS, REPORT, preloaded, run

ROW_HEIGHT = 19
MARKUP = "</script><img src=x onerror=alert(1)><!--<script>\"'&amp;"


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        self.path = path
        browser.get(path.as_uri())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        (found,) = self.all(selector)
        return found

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def press(self, within, title):
        self.all(f"{within} button")[self.texts(f"{within} button").index(title)].click()

    def names(self):
        return [text.split()[0] for text in self.texts("#sites td.name")]

    def status(self):
        return self.texts("#flame output")[0]

    def search(self, text):
        box = self.one("#flame [type=search]")
        box.clear()
        box.send_keys(text)
        return self.status()

    def point(self, across, row):
        """Moves the mouse to a row of the flame graph; -1 is the last."""
        from selenium.webdriver import ActionChains

        canvas = self.one("canvas")
        width, height = canvas.size["width"], canvas.size["height"]
        down = (row + 0.5) * ROW_HEIGHT % height
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(
            canvas, int((across - 0.5) * width), int(down - height / 2)
        )

    def zoom(self, across, row):
        self.point(across, row).click().perform()
        return self.status()

    def colour(self, across, row):
        script = """const canvas = document.querySelector("canvas");
            const y = (arguments[1] + canvas.height) % canvas.height;
            return [...canvas.getContext("2d").getImageData(arguments[0] * canvas.width, y, 1, 1)
                .data]"""
        return self.browser.execute_script(script, across, row * ROW_HEIGHT + 1)


@pytest.fixture
def record(tmp_path_factory):
    def record(program, *arguments, **variables):
        folder = tmp_path_factory.mktemp("dumps")
        run(PROGRAMS / "page" / program, *arguments, env=preloaded(folder, **variables))
        return folder

    return record


@pytest.fixture
def show(browser, tmp_path):
    def show(*arguments, status=0):
        path = tmp_path / "report.html"
        run(REPORT, "--format", "html", "-o", path, *arguments, status=status)
        return Page(browser, path)

    yield show
    # Script errors and blocked requests both end up here.
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


@pytest.fixture
def page(record, show):
    return show(record("shares"))


def test_the_top_answers_the_four_questions(page):
    assert page.texts(".card strong") == ["977 KiB", "977 KiB", "102", "4.88 KiB"]
    leaders = [text.split()[0] for text in page.texts(".card .share:first-of-type")]
    assert leaders == ["parse", "parse", "log_lines", "log_lines"]
    assert "shares" in page.texts("#timeline .legend span")
    assert len(page.all(".histogram")) == 2


def test_the_file_refers_to_nothing_else(page):
    text = page.path.read_text()
    assert set(re.findall(r"\w+://[^\"' ]*", text)) == {"http://www.w3.org/2000/svg"}
    assert not re.search(r"\b(src|href)=|url\(|@import", text)


def test_hovering_and_zooming(page):
    assert page.status() == "all: 977 KiB (100.0%)"
    page.point(0.3, -1).perform()
    assert page.texts("#tip div") == ["parse", "shares.c, shares", "at peak: 586 KiB (60.0%)"]
    assert page.zoom(0.75, -2) == "index_all: 293 KiB (30.0%)"
    assert page.zoom(0.05, -1) == "index_all: 293 KiB (30.0%)"
    assert page.zoom(0.5, -2) == "main: 977 KiB (100.0%)"
    page.press("#flame", "Reset zoom")
    assert page.status() == "all: 977 KiB (100.0%)"


def test_each_figure_has_its_graph(page):
    page.press("#flame", "allocs")
    assert page.zoom(0.5, -2) == "log_lines: 100 (98.0%)"
    page.press("#flame", "copied")
    assert page.zoom(0.5, -1) == "log_lines: 4.88 KiB (100.0%)"


def test_innermost_first(page):
    page.one("#flame [type=checkbox]").click()
    assert page.zoom(0.3, 1) == "parse: 586 KiB (60.0%)"
    assert page.zoom(0.9, 3) == "main: 586 KiB (60.0%)"


def test_search_marks_boxes_and_counts_each_stack_once(page):
    plain = page.colour(0.3, -1)
    assert page.search("INDEX") == "matched: 293 KiB (30.0%)"
    assert page.colour(0.3, -1) == plain != page.colour(0.75, -2)
    assert page.search("a") == "matched: 977 KiB (100.0%)"
    assert page.search("(nothing") == "matched: 0 B (0.0%)"


def test_tables_sort_filter_and_group(page):
    assert page.names() == ["parse", "index_all", "log_lines"]
    page.press("#sites thead", "at peak")
    assert page.names() == ["log_lines", "index_all", "parse"]
    page.press("#sites thead", "site")
    assert page.names() == ["index_all", "log_lines", "parse"]
    page.press("#sites thead", "allocs")
    assert page.names()[0] == "log_lines"
    page.all("#sites td.name")[0].click()
    assert page.status() == "matched: 97.7 KiB (10.0%)"
    page.press("#sites .tabs", "module")
    assert page.names() == ["shares"]
    page.press("#sites .tabs", "function")
    page.one("#sites input").send_keys("pars")
    assert page.names() == ["parse"]


def test_a_diff_shows_growth_and_what_is_gone(record, show):
    page = show("--diff", record("shares"), "--limit", "allocs=1", record("shares", "x"), status=1)
    assert page.texts(".card strong") == ["−97.7 KiB", "−97.7 KiB", "−1", "0 B"]
    assert page.names() == ["index_all", "parse"]
    assert page.texts("#sites td.sorted") == ["−293 KiB", "+195 KiB"]
    red, green, *_ = page.colour(0.8, -1)
    assert red > green
    assert page.zoom(0.3, -2) == "index_all: −293 KiB (293 KiB → 0 B)"
    assert "Limit allocs=1 is broken" in page.texts(".finding.broken")[0]


def test_a_diff_of_equal_runs_says_so(record, show):
    assert show("--diff", record("shares"), record("shares")).status() == "No stack changed."


def test_a_cut_stack_is_marked(record, show):
    page = show(record("shares", MTRACK_DEPTH=1))
    assert page.zoom(0.5, 1) == "[depth_limit]: 977 KiB (100.0%)"
    assert page.zoom(0.3, 2) == "parse: 586 KiB (60.0%)"


def test_several_processes_add_up(record, show):
    page = show(record("shares"), record("shares"))
    assert page.texts(".card strong")[:3] == ["977 KiB", "1.91 MiB", "204"]
    assert "Processes" in page.texts("#details h2")


def test_estimates_are_marked(record, show):
    page = show(record("shares", MTRACK_SAMPLE="4K"))
    assert all(text.startswith("≈") for text in page.texts(".card strong"))
    assert "estimates, sampled every 4.00 KiB" in page.texts("#chips span")


def test_a_profile_with_nothing_in_it(record, show):
    page = show("--filter", "no_such_function", record("shares"))
    assert page.texts(".card strong")[2] == "0"
    assert not page.one("#flame").is_displayed()


def test_names_stay_text(record, show):
    page = show(record("markup_names", MARKUP + "\x1b\udcff\u202e"))
    shown = MARKUP + r"\x1b\xff\u202e"
    assert page.texts("h1")[0].count(MARKUP) == 1
    assert page.texts(".card .share .name")[0].startswith("a<i>symbol</i>")
    for group in ("site", "category"):
        page.press("#sites .tabs", group)
        assert any(text.startswith(shown) for text in page.texts("#sites td.name"))
    page.press("#sites .tabs", "thread")
    assert any(MARKUP[:15] in text for text in page.texts("#sites td.name"))
    assert {shown, "__proto__"} <= set(page.texts("#timeline .legend span"))
    page.press("#flame", "copied")
    page.point(0.5, -1).perform()
    assert page.texts("#tip div")[0] == shown
    assert (len(page.all("script")), page.all("img")) == (2, [])


def test_light_and_dark_follow_the_system(page):
    from selenium.webdriver.support.wait import WebDriverWait

    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        WebDriverWait(page, 30, 0.05).until(
            lambda page: (sum(page.colour(0.3, -1)[:3]) < 384) == (scheme == "dark")
        )


def test_200_000_stacks_make_no_larger_document(record, show):
    page = show(record("many_stacks", 200000))
    assert page.texts(".card strong")[2] == "200,000"
    assert len(page.all("*")) < 1000
    page.press("#flame", "allocs")
    with_north = sum(
        any(path >> shift & 3 == 0 for shift in range(0, 20, 2)) for path in range(200000)
    )
    assert page.search("north").startswith(f"matched: {with_north:,} ")
    page.one("#flame [type=checkbox]").click()
    assert page.search("step") == "matched: 200,000 (100.0%)"
