import os
import shutil
import xml.etree.ElementTree as ET

import pytest

from calib.report import (
    Dots,
    Figure,
    HeatMap,
    Plot,
    Report,
    Section,
    Series,
    Table,
    export,
    html,
    markdown,
    table_latex,
)
from calib.report.palette import palette

HOSTILE = r"<script>alert(1)</script> $\frac$ | [a](b) 5% & _x_"


def hostile_report():
    charts = [
        Plot(HOSTILE, HOSTILE, "y", [Series(HOSTILE, [1, 10], [1, 2], [0.5, 1], [2, 3], "marked")], "log"),
        Dots("dots", "x", [HOSTILE], [1], [0], [2]),
        HeatMap("heat", [HOSTILE], ["a", "b"], [[1, float("inf")]], 1, 8, log=True),
    ]
    blocks = [HOSTILE, Table("table", HOSTILE, [{"name": HOSTILE, "ce": "1 ± 2"}]), Figure("figure", HOSTILE, charts)]
    return Report(HOSTILE, HOSTILE, HOSTILE, True, [Section(HOSTILE, blocks)])


def test_users_text_stays_text_in_every_form(tmp_path):
    report = hostile_report()
    assert "<script" not in html(report)
    assert r"\<script>alert(1)\</script> $\\frac$ \| [a\](b) 5% & \_x_" in markdown(report)
    latex = table_latex(report.sections[0].blocks[1])
    assert r"5\% \& \_x\_" in latex
    assert r"1 $\pm$ 2" in latex
    export(report, tmp_path)
    drawings = sorted((tmp_path / "figures").iterdir())
    assert len(drawings) == 3
    assert all(HOSTILE in "".join(ET.parse(path).getroot().itertext()) for path in drawings)


def test_the_same_report_gives_the_same_bytes():
    assert html(hostile_report()) == html(hostile_report())


def test_a_method_keeps_its_style_and_no_two_labels_share_one():
    labels = ["platt", "auto", *(f"mine_{i}" for i in range(20))]
    assert palette(labels)["platt"] == palette(["isotonic", "platt"])["platt"]
    assert len(set(palette(labels).values())) == len(labels)
    variants = palette(["platt", "platt.all", "platt.window"]).values()
    assert (len(set(variants)), len({style.colour for style in variants})) == (3, 1)


@pytest.fixture
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for argument in ["--headless", "--disable-gpu", "--no-first-run", *quiet, *as_root]:
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.mark.slow
def test_the_arena_page_fits_a_laptop_and_a_phone_and_fetches_nothing(browser, shell, tmp_path):
    shell("python -m studies.run study=arena distortion=[slope,dip] n=[250,1000] replicates=5 output=out")
    for width in (1280, 390):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.get((tmp_path / "out" / "report.html").as_uri())
        measure = browser.execute_script
        assert measure("return document.documentElement.scrollWidth") <= width
        assert measure("return document.querySelector('.verdict').getBoundingClientRect().bottom") < 800
        widths = measure("return [...document.querySelectorAll('svg')].map(s => s.getBoundingClientRect().width)")
        assert len(widths) == 8
        assert min(widths) > 320
        assert measure("return performance.getEntriesByType('resource').length") == 0
        assert browser.get_log("browser") == []
