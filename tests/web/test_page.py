"""The page in a real Chromium. Whatever a task or a model can write holds markup."""

import itertools
import re

import pytest
from playwright.sync_api import expect

import evolve
from tests.api.test_steering import Gated

expect.set_options(timeout=40_000)

MARKUP = "</script><img src=markup onerror=alert(1)><!--"
PICTURE = (
    '<svg viewBox="0 0 9 9" onload="alert(1)"><script>alert(1)</script><image href="x"/></svg>'
)
EVALUATOR = f"""
    def evaluate(program):
        value = program.value()
        assert value != 4, {MARKUP!r}
        return {{"score": value, "cost": value % 3, {MARKUP!r}: 1, "feedback": {MARKUP!r}}}

    def held_out(program):
        return {{"score": program.value() / 2, "cost": 0}}

    def draw(program):
        return {PICTURE!r}
"""
TOML = """
    objectives = { score = "max", cost = "min" }
    record = { best = 100, source = "<b>a paper</b>" }
    population = { selector = "map_elites", descriptors = ["cost", "score"] }
    local_search = { enabled = false }
"""
TABS = ("Programs", "Lineage", "Population", "Samples", "Lessons", "Steering", "Overview")


def reply(number, _=None):
    code = f"```python\ndef value():\n    text = {MARKUP!r}\n    return {number + 1}\n```"
    return f"{MARKUP} and no code." if number == 2 else code


@pytest.fixture
def start(make_task, serve):
    def start(script, samples, **options):
        flags = {"url": serve(script).url, "samples": samples, "slots": 1, "sandbox": "native"}
        task = make_task(evaluator=EVALUATOR, toml=TOML)
        return evolve.start(task, workers=2, **flags, **options)

    return start


def follow(page, link):
    """Click, and wait for the view. Markup in it has to be text, and its pictures to load."""
    main = page.locator("main[aria-busy=false]")
    main.wait_for()  # or the end of an earlier load would pass for this one's
    page.evaluate("document.querySelector('main').ariaBusy = true")
    (page.get_by_role("link", name=link, exact=True) if isinstance(link, str) else link).click()
    assert "Nothing to show" not in main.inner_text()
    assert page.locator("body img:not([src^='data:image/svg+xml']), main script").count() == 0
    return main


def come_back(page):
    """As from another tab, which saves the wait for the next look at the run."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


@pytest.mark.parametrize("kind", ["server", "report"])
def test_every_view_of_a_finished_run(kind, start, dashboard, page, tmp_path):
    def script(_, request):
        wants_a_child = "code fence" in request["messages"][-1]["content"]
        return reply(min(next(children), 8)) if wants_a_child else "Nothing."

    children = itertools.count(1)
    (lessons := tmp_path / "lessons.txt").write_text(f"Always write {MARKUP}\n")
    runs = [start(script, 0), start(script, 12, lessons=lessons)]
    evolve.write_report(report := tmp_path / "report.html", *runs)
    page.goto(report.as_uri() if kind == "report" else dashboard(".evolve/evolve.db").url)
    main = page.locator("main")
    for text in ("+8 from the seed's 1", "4.5", "95.5 to go · <b>a paper</b>", "Improving"):
        expect(main).to_contain_text(text)
    assert page.url.endswith("#/2")
    expect(main.locator(".added")).to_have_text([f"    text = {MARKUP!r}", "    return 9"])
    page.wait_for_function("() => [...document.images].filter(it => it.naturalWidth).length == 2")
    expect(
        follow(page, "Tokens").locator("[aria-label='score against tokens'] canvas")
    ).to_be_visible()

    follow(page, "Programs").get_by_label("Search").fill("return 7")
    expect(main.locator("tbody tr")).to_have_count(1)
    page.reload()  # the address holds the search
    follow(page, main.locator("tbody a").first)
    assert main.inner_text().count(MARKUP) >= 5  # code, metric, feedback, reply and prompt
    expect(main.locator(".keyword").first).to_have_text("def")
    follow(page, "Diff with seed").get_by_label("From").fill("best")
    page.keyboard.press("Enter")
    expect(main.locator(".marked")).to_have_text(["9", "7"])

    expect(follow(page, "Lineage").locator("svg a")).to_have_count(8)
    expect(follow(page, main.locator("svg a.failed"))).to_contain_text("invalid")
    expect(follow(page, "Population")).to_contain_text("Pareto front")
    expect(follow(page, main.locator(".cells a").first)).to_contain_text("Program #")
    follow(page, "Samples")
    follow(page, "1 no code")
    expect(follow(page, main.locator("tbody a").first)).to_contain_text(f"{MARKUP} and no code.")
    expect(follow(page, "Lessons")).to_contain_text(MARKUP)
    expect(follow(page, "Steering").locator("form")).to_have_count(0 if kind == "report" else 3)

    expect(follow(page, "All runs").locator(".legend span")).to_have_count(2)
    expect(follow(page, "1 · task")).to_contain_text("before its first child")
    page.get_by_label("Switch between light and dark").press("Enter")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 24)")
    for tab in TABS:
        follow(page, tab)


def test_a_live_run_is_followed_and_steered(start, dashboard, page):
    page.goto(dashboard(".evolve/evolve.db").url)
    main, notice = page.locator("main"), page.locator("#notice")
    expect(main).to_contain_text("No run yet")
    with start(model := Gated(reply), 5, wait=False) as run:
        come_back(page)
        page.get_by_role("link", name="1 · task").click()
        expect(main).to_contain_text("still the seed's")
        model.allow(1)
        expect(main).to_contain_text("+1 from the seed's 1")
        for tab in TABS:
            follow(page, tab)

        follow(page, "Steering")
        for label, text, button, answer in (
            ("Hint", MARKUP, "Give the hint", f"The hint is now: {MARKUP}"),
            ("program.py", "def value():\n    return 50", "Add the program", "Added as program 3"),
            ("samples", "6", "Set the budget", "samples 6"),
            (None, None, "Pause", "Paused"),
            (re.compile("^Program"), "2", "Ban", "with 1 descendant"),
            (None, None, "Go on", "Going on"),
        ):
            if label:
                main.get_by_label(label).fill(text)
            main.get_by_role("button", name=button).click()
            expect(notice).to_contain_text(answer)
        expect(main.locator("tbody tr")).to_have_count(6)
        model.allow(5)
        assert run.wait().totals().samples == 6
    come_back(page)
    expect(page.locator("h1")).to_contain_text("ended")


def test_a_diff_is_a_shortest_one(dashboard, page):
    page.goto(dashboard(".evolve/evolve.db").url)
    pairs = [("", ""), ("", "ab"), ("ab", ""), ("abcabba", "cbabac"), ("xaby", "abxy"), ("a", "b")]
    for (a, b), common in zip(pairs, (0, 0, 0, 4, 3, 0), strict=True):
        script = "async ([a, b]) => (await import('evolve/difference.js')).align([...a], [...b])"
        aligned = page.evaluate(script, [a, b])
        assert [x for x, _ in aligned if x is not None] == list(range(len(a)))
        assert [y for _, y in aligned if y is not None] == list(range(len(b)))
        assert [a[x] == b[y] for x, y in aligned if None not in (x, y)] == [True] * common
