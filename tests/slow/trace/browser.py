# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""browser.py CASE...: use the pages in the current folder as a reader would, in Chromium."""
import os
import pathlib
import shutil
import sys
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

LARGE_OPENS_WITHIN = 15  # seconds


def start() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in ("headless", "disable-gpu", "disable-quic", "disable-background-networking",
                 "disable-component-update", "disable-sync", "no-first-run",
                 "host-resolver-rules=MAP * ~NOTFOUND", "window-size=1400,950",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument("--" + flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def expect(actual: object, expected: object) -> None:
    assert actual == expected, f"got {actual!r}, expected {expected!r}"


def load(name: str) -> None:
    browser.get(pathlib.Path(name + ".html").resolve().as_uri())


def texts(selector: str) -> list[str]:
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])]"
        ".map(e => e.innerText.trim().replace(/\\s+/g, ' '))", selector)


def click(selector: str) -> None:
    browser.find_element(By.CSS_SELECTOR, selector).click()


def press(*keys: str) -> None:
    webdriver.ActionChains(browser).send_keys(*keys).perform()


def position() -> str:
    return texts("#position")[0]


def present() -> str:
    return texts("[aria-selected=true] .label")[0]


def fields() -> dict[str, str]:
    return dict(zip(texts("#fields th"), texts("#fields .value")))


def qp(number: int) -> dict[str, str]:
    """The facts on the first, second, ... card."""
    card = f".qp:nth-child({number})"
    return dict(zip(texts(card + " dt"), texts(card + " dd")), state=texts(card + " .state")[0])


def forward_to(label: str) -> None:
    while not present().startswith(label):
        before = position()
        press(Keys.DOWN)
        assert position() != before, f"no step is called {label!r}"


def screenshots(name: str) -> None:
    papers = []
    for scheme in ("dark", "light"):
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        browser.save_screenshot(f"{os.environ['TEST_DIR']}/{name}-{scheme}.png")
        papers.append(browser.execute_script("return getComputedStyle(document.body).backgroundColor"))
    expect(papers, ["rgb(20, 24, 29)", "rgb(255, 255, 255)"])


def stepping() -> None:
    load("loss")
    expect(texts(".head"), ["QP 16 192.0.2.1", "QP 17 192.0.2.2"])
    expect(position(), "event 1 of 11")
    for button, number in (("back", 1), ("forward", 2), ("last", 11), ("forward", 11),
                           ("back", 10), ("first", 1), ("trouble", 4)):
        click("#" + button)
        expect(position(), f"event {number} of 11")
    expect(fields()["NAK"], "sequence")
    assert "goes back to this PSN" in texts("#fields")[0]
    after_nak = {"PSN window": "2 unacknowledged, 2 to resend 16777215 0",
                 "Sends next": "PSN 16777215", "state": ""}
    expect(qp(1), after_nak)
    screenshots("capture")

    press("n")
    expect(present(), "again: SEND_ONLY PSN 16777215, 100 bytes")
    press(Keys.RIGHT, Keys.DOWN)
    expect(qp(1)["PSN window"], "0 unacknowledged")
    press(Keys.UP, Keys.LEFT, Keys.UP)
    expect(qp(1), after_nak)

    click("#step-8")
    expect(position(), "event 8 of 11")
    expect([fields()[name] for name in ("Opcode", "PSN", "Destination QP", "ECN mark", "ICRC")],
           ["RC_SEND_ONLY", "1", "17", "yes", "ok"])


def reused() -> None:
    load("reused")
    press(Keys.END, Keys.UP)
    expect((present(), qp(1)["PSN window"], qp(2)["Expects"]),
           ("SEND_ONLY PSN 5, 7 bytes", "1 unacknowledged 5", "PSN 6"))


def every_field() -> None:
    load("all")
    seen = set()
    for _ in range(int(position().split()[-1])):
        meanings = dict(zip(texts("#fields th"), texts("#fields .meaning")))
        assert all(meanings.values()), f"{position()} leaves a field unexplained: {meanings}"
        seen |= meanings.keys()
        click("#forward")
    assert {"rkey", "Compare", "Bitmap", "Reason", "Via", "RoCEv1", "Cut before"} <= seen, seen


def markup() -> None:
    name = '<!--<script><img src=x onerror="window.harmed=1">&amp;.pcap'
    load("markup")
    expect((browser.title, texts("h1")[0]), (name, name))
    expect(fields()["Name"], "</script><img src=x onerror='window.harmed=1'>\"\\")
    expect(browser.execute_script("return [document.images.length, window.harmed]"), [0, None])


def large() -> None:
    began = time.monotonic()
    load("large")
    expect(position(), "event 1 of 100000")
    seconds = time.monotonic() - began
    print(f"100,000 events, {os.path.getsize('large.html')} bytes, opened in {seconds:.1f} s")
    assert seconds < LARGE_OPENS_WITHIN

    press(Keys.END)
    expect((position(), present()), ("event 100000 of 100000", "ACK PSN 1249"))
    expect(fields()["Frame"], "100000")
    expect(texts("[aria-selected=true] .name b"), ["QP 95", "QP 94"])
    assert len(texts(".row")) < 50
    screenshots("large")

    browser.execute_script("document.getElementById('ladder').scrollTo(0, 50000 * ROW_HEIGHT)")
    browser.implicitly_wait(10)
    click("#step-50005 .label")
    expect(fields()["Frame"], "50005")
    click("#filter option:nth-child(2)")
    expect((position(), len(texts(".head"))), ("event 1252 of 2500", 2))


def traced_loss() -> None:
    load("loss")
    expect(qp(1)["state"], "INIT")
    forward_to("post SEND")
    expect(qp(1), {"Send queue": "SEND, 2500 bytes", "state": "RTS"})
    forward_to("receives NAK sequence")
    expect(qp(1), {"Send queue": "SEND, 2500 bytes, sent", "Sends next": "PSN 1", "state": "RTS",
                   "PSN window": "2 unacknowledged, 2 to resend 1 2"})
    expect(qp(2)["Expects"], "PSN 1")
    expect(len(texts(".arrow.lost")) > 0, True)
    screenshots("trace")
    forward_to("SEND completes")
    expect((qp(1)["Send queue"], qp(1)["PSN window"]), ("empty", "0 unacknowledged"))
    expect((qp(2)["Expects"], qp(2)["Receive queue"]), ("PSN 3", "1 completed"))


def traced_repair() -> None:
    load("repair")
    forward_to("receives SACK")
    expect((fields()["Held"], qp(1)["Sends next"], qp(2)["Expects"]), ("1", "PSN 3", "PSN 1"))
    forward_to("again: SEND_MIDDLE")
    expect((qp(1)["Sends next"], qp(1)["PSN window"]), ("PSN 3", "2 unacknowledged 1 2"))
    forward_to("SEND completes")
    expect((qp(1)["PSN window"], qp(2)["Expects"]), ("0 unacknowledged", "PSN 3"))


def traced_rnr() -> None:
    load("rnr")
    forward_to("RNR NAK")
    expect((qp(2)["Expects"], qp(2)["Receive queue"]), ("PSN 0", "empty"))


def traced_keys() -> None:
    load("keys")
    forward_to("completion")
    expect((qp(1)["state"], qp(1)["Send queue"], qp(2)["state"]), ("ERR", "empty", "ERR"))


def traced_cm() -> None:
    load("cm")
    forward_to("CM REP")
    expect(fields()["Message"], "REP")
    expect(sorted(filter(None, texts(".state"))), ["INIT", "RTS"])
    screenshots("cm")


browser = start()
try:
    for case in sys.argv[1:]:
        globals()[case]()
        expect(browser.get_log("browser"), [])
finally:
    browser.quit()
