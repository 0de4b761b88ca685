"""The report in headless Chromium, offline."""

import shutil

import pytest
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys

from daskgrn.analysis import communities
from daskgrn.report import content, write_report
from tests.browser import offline_chromium


class Page:
    def __init__(self, browser, path):
        self.run = browser.execute_script
        self.browser = browser
        browser.get(path.as_uri())

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def type(self, selector, text):
        self[selector].send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def sort_by(self, column):
        self.browser.find_element("xpath", f"//*[@id='table']//th[.='{column}']").click()

    @property
    def rows(self):
        return self.run(
            "return [...document.querySelector('#table tbody').rows]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))"
        )

    @property
    def drawn(self):
        """The pairs that the library holds."""
        edges = "picture.body.data.edges.map((e) => [data.genes[e.from], data.genes[e.to]])"
        return set(map(frozenset, self.run(f"return {edges}")))


def pairs(edges):
    return set(map(frozenset, edges[["gene_a", "gene_b"]].to_numpy()))


@pytest.fixture(scope="module")
def browser(require):
    programs = [require(shutil.which(name), name) for name in ("chromium", "chromedriver")]
    with offline_chromium(*programs) as browser:
        yield browser


@pytest.fixture
def open_report(browser, tmp_path):
    def open_report(network, **options):
        write_report(network, tmp_path / "report.html", **options)
        return Page(browser, tmp_path / "report.html")

    yield open_report
    assert browser.get_log("browser") == []


@pytest.fixture(scope="module")
def report_path(network, labels, odd_names, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    write_report(network, path, labels=labels, title=odd_names[1])
    return path


@pytest.fixture
def page(browser, report_path):
    yield Page(browser, report_path)
    assert browser.get_log("browser") == []


def test_it_opens_on_the_default_edges_and_fetches_nothing(page, network):
    assert len(network.edges()) > 50
    assert page.drawn == pairs(network.edges())
    assert page["#status"].text.startswith(f"{len(network.edges())} edges")
    assert page["#run pre"].text == network.summary()
    assert page.run("return [...document.images].map((i) => i.naturalWidth > 0)") == [True] * 3
    assert page.run("return performance.getEntriesByType('resource')") == []
    assert page.run(
        "picture.redraw(); const canvas = document.querySelector('canvas');"
        "return canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height)"
        ".data.some((byte) => byte)"
    )


def test_the_slider_keeps_the_best_edges(page, network):
    default = len(page.drawn)
    page["#slider"].send_keys(Keys.PAGE_UP, Keys.PAGE_UP)
    kept = page.drawn
    assert 0 < len(kept) < default
    assert kept == pairs(network.edges(score="posterior", top=len(kept)))
    assert page["#page"].text.endswith(f"of {len(kept)}")
    page["#slider"].send_keys(Keys.END)
    assert (page.drawn, page.rows) == (set(), [])
    page["#slider"].send_keys(Keys.HOME)
    assert len(page.drawn) > default
    page["#reset"].click()
    assert len(page.drawn) == default


def test_a_typed_threshold_selects_as_the_api_does(page, network):
    page.type("#threshold", "0.999")
    assert page.drawn == pairs(network.edges(min_posterior=0.999)) != pairs(network.edges())


def test_search_shows_a_genes_edges_whatever_its_case(page, network):
    page.type("#search", "gENE19")
    assert page.drawn == pairs(network.edges(around=["Gene19"])) != set()
    assert {frozenset(row[:2]) for row in page.rows} == page.drawn
    page.type("#search", "Nanog")
    assert page["#status"].text == "No gene is called Nanog."
    page.type("#search", "")
    assert page.drawn == pairs(network.edges())


def test_clicking_a_gene_or_a_group_narrows_the_view(page, network, labels):
    x, y = page.run(
        "const place = picture.canvasToDOM(picture.getPosition(data.genes.indexOf('Gene19')));"
        "const frame = document.getElementById('network');"
        "return [place.x - frame.clientWidth / 2, place.y - frame.clientHeight / 2]"
    )
    ActionChains(page.browser).move_to_element_with_offset(page["#network"], x, y).click().perform()
    assert page.drawn == pairs(network.edges(around=["Gene19"]))
    page["#legend button"].click()
    label = page["#status"].text.rpartition(":")[0]
    assert page.drawn == pairs(network.edges(among=labels.index[labels == label]))


def test_the_table_sorts_numbers_as_numbers_across_pages(page, network):
    by_z = network.edges().sort_values("z", ascending=False)[["gene_a", "gene_b"]].values.tolist()
    page.sort_by("z")
    assert [row[:2] for row in page.rows] == by_z[:15]
    page["#next"].click()
    assert [row[:2] for row in page.rows] == by_z[15:30]
    page.sort_by("z")
    assert [row[:2] for row in page.rows] == by_z[::-1][:15]
    best = network.edges().iloc[0]
    page.sort_by("pidc")
    assert list(map(float, page.rows[0][2:5])) == pytest.approx(list(best.iloc[2:5]), rel=1e-3)
    page.sort_by("gene b")
    page.sort_by("gene b")
    assert page.rows[0][1].startswith("Na")


def test_odd_names_stay_text(page, odd_names):
    assert page["h1"].text == odd_names[1]
    assert odd_names[0] in page["#legend"].text
    for name in odd_names:
        # Typing a key at a time would search for every prefix too.
        page.run("byId('search').value = arguments[0]; byId('search').oninput()", name)
        assert page["#status"].text.startswith(f"{name}: ")
        assert page.rows
        assert all(name in row[:2] for row in page.rows)
    assert page.run("return [window.ran, document.images.length, document.scripts.length]") == [
        None,
        3,
        3,
    ]


def test_its_communities_are_those_of_the_api(page, network):
    found = communities(network)
    shown = page.run("return [data.genes, data.colourings.community.ofGene]")
    assert {gene: n + 1 for gene, n in zip(*shown, strict=True) if n >= 0} == found.to_dict()


def test_a_run_without_a_posterior_shows_its_top_edges(open_report, without_posterior):
    page = open_report(without_posterior)
    assert page.drawn == pairs(without_posterior.edges())
    assert "no posterior" in page["#fit"].text
    page["#slider"].send_keys(Keys.HOME)
    assert len(page.drawn) == 66


def test_a_run_without_edges_says_so_and_still_slides(open_report, without_edges):
    page = open_report(without_edges, labels=dict.fromkeys(without_edges.genes, "one"))
    assert "no edge at posterior" in page[".notice"].text
    assert "undefined" in page["#labels"].text
    assert not page.drawn
    page["#slider"].send_keys(Keys.HOME)
    assert page.drawn == pairs(without_edges.edges(score="posterior", top=content.FEWEST_EDGES))


def test_a_large_network_is_cut_short_openly(open_report, network, monkeypatch):
    monkeypatch.setattr(content, "MOST_EDGES", 60)
    monkeypatch.setattr(content, "MOST_GENES", 8)
    page = open_report(network)
    best = network.edges(score="posterior", top=60)
    assert "the best 60" in page[".notice"].text
    assert "The picture shows" in page["#status"].text
    assert set() < page.drawn < pairs(best)
    page["#legend button"].click()  # most of its genes have no stored place
    members = communities(best).loc[lambda found: found == 1].index
    assert page.drawn == {pair for pair in pairs(best) if pair <= set(members)}
