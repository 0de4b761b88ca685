"""Headless Chromium with no network."""

import os

from selenium import webdriver

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars --window-size=1300,1800"
)


def offline_chromium(chromium, chromedriver):
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in [*FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    # Given a driver's path, Selenium looks for none to download.
    assert chromedriver
    browser = webdriver.Chrome(options, webdriver.ChromeService(chromedriver))
    browser.set_network_conditions(offline=True, latency=0, throughput=0)
    return browser
