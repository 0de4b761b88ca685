"""Runs the `python` and `sh` blocks of the pages in PAGES, in order, in an empty folder.

A page's Python blocks share their variables. A `text` block straight after a block is its standard
output. A block straight after the comment `<!-- not run -->` is skipped. Every picture in a folder
`images` must be saved by the page's code; NAME.html.png is a screenshot of NAME.html.

`python -m tests.test_docs [PAGE...]` rewrites the pages' outputs and redraws their pictures.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest
from PIL import Image

from tests.browser import offline_chromium

ROOT = Path(__file__).resolve().parents[1]

# Each page, with the files that its reader is taken to have: name -> path in ../shared/data.
PAGES = {
    "docs/tutorials/pbmc3k.md": {"hg19": "pbmc3k/hg19", "hs_hgnc_tfs.txt": "tfs/hs_hgnc_tfs.txt"},
    "docs/tutorials/stem-cells.md": {
        "expression_74genes.tsv": "stumpf2017/expression_74genes.tsv",
        "GeneClass.txt": "stumpf2017/GeneClass.txt",
    },
    "docs/index.md": {},
    "docs/infer.md": {},
    "docs/measures.md": {},
    "docs/analysis.md": {},
    "docs/pictures.md": {},
}

BLOCK = re.compile(
    r"^(?P<skip><!-- not run -->\n+)?```(?P<language>python|sh|bash|shell)\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)
PICTURE = re.compile(r"!\[[^]]*\]\(((?:\S*/)?images/[^)]+)\)")
NUMBER = re.compile(r"(?<![\w.])-?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?")


def run_blocks(text, folder, files, data):
    """Each block that was run, with what it printed."""
    for name, source in files.items():
        (folder / name).symlink_to(data / source)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    matplotlib.use("agg")
    variables, results = {}, []
    for block in BLOCK.finditer(text):
        if block["skip"]:
            continue
        if block["language"] == "python":
            with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(block["code"], variables)
            plt.close("all")
            results.append((block, printed.getvalue()))
        else:
            command, env = ["bash", "-euc", block["code"]], os.environ | {"PATH": path}
            done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
            assert done.returncode == 0, f"{block['code']}\n{done.stderr}"
            results.append((block, done.stdout))
    return results


def agrees(shown, printed):
    """The same words, and numbers as close as two kinds of processor leave them."""
    words = [NUMBER.sub("#", text).split() for text in (shown, printed)]
    numbers = [[float(n.replace(",", "")) for n in NUMBER.findall(t)] for t in (shown, printed)]
    return words[0] == words[1] and numbers[0] == pytest.approx(numbers[1], rel=0.01, abs=0.011)


@pytest.mark.parametrize("page", PAGES)
def test_page_runs_and_prints_what_it_shows(page, tmp_path, request):
    text = (ROOT / page).read_text("utf-8")
    data = request.getfixturevalue("shared_data") if PAGES[page] else None
    request.addfinalizer(lambda: shutil.rmtree(tmp_path))  # runs are large
    results = run_blocks(text, tmp_path, PAGES[page], data)
    assert results
    for block, printed in results:
        assert block["output"] is None or agrees(block["output"], printed), (
            f"{block['code']}\nprints\n{printed}\nSee: python -m tests.test_docs {page}"
        )
    for picture in PICTURE.findall(text):
        assert ((ROOT / page).parent / picture).is_file()
        assert (tmp_path / Path(picture).name.replace(".html.png", ".html")).is_file()


def test_a_failing_block_and_a_stale_output_are_noticed(tmp_path):
    with pytest.raises(AssertionError):
        run_blocks("```sh\nfalse\ntrue\n```\n", tmp_path, {}, None)
    assert not run_blocks("<!-- not run -->\n```sh\nfalse\n```\n", tmp_path, {}, None)
    assert agrees("CD3D  1,000 edges 0.50", "CD3D 1,001 edges 0.51")
    assert not agrees("CD3D 1,000 edges", "CD3D 1,200 edges")
    assert not agrees("CD3D 1,000 edges", "CD4D 1,000 edges")


def screenshot(page, picture):
    with offline_chromium(shutil.which("chromium"), shutil.which("chromedriver")) as browser:
        browser.set_window_size(1200, 1240)
        browser.get(page.as_uri())
        browser.save_screenshot(picture)


def refresh(page):
    text = (ROOT / page).read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        results = run_blocks(text, Path(folder), PAGES[page], ROOT.parent / "shared" / "data")
        for picture in PICTURE.findall(text):
            drawn = Path(folder, Path(picture).name)
            if picture.endswith(".html.png"):
                screenshot(drawn.with_suffix(""), drawn)
            with Image.open(drawn) as image:
                small = image.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
            small.save((ROOT / page).parent / picture, optimize=True)
    for block, printed in reversed(results):
        if block["output"] is not None:
            lines = "".join(f"{line.rstrip()}\n" for line in printed.splitlines())
            text = text[: block.start("output")] + lines + text[block.end("output") :]
    (ROOT / page).write_text(text, "utf-8")


if __name__ == "__main__":
    for page in sys.argv[1:] or PAGES:
        refresh(page)
