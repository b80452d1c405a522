"""The review pages in real Chromium."""

import csv
import io
from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.needs import data
from tests.support.processes import Monitor, trackwatch, wait_for
from tests.support.review import Client, chromium, served
from tests.support.rig import Rig, labels, tracks

expect.set_options(timeout=120_000)

# The start of the picture that is really on the screen, once a seek or play has put one there.
WATCH_PICTURES = """video => {
    const note = (_, picture) => {
        video.dataset.shown = picture.mediaTime.toFixed(3);
        video.requestVideoFrameCallback(note);
    };
    video.requestVideoFrameCallback(note);
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def opened(browser, **options):
    """A page, and the list of all that goes wrong in it, such as breaches of its CSP."""
    page, faults = browser.new_page(**options), []
    page.set_default_timeout(120_000)
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    return page, faults


def test_from_the_fleet_to_a_verdict_on_a_switch_in_pets(browser, tmp_path):
    pets = data("MOT15/PETS09-S2L1")
    monitor = Monitor(tmp_path, f'[cameras.pets]\nrecording = {{file = "{pets}/video.mp4"}}')
    with monitor:
        trackwatch(
            *("replay", pets / "trackers/bytetrack.txt", "--labels", pets / "gt.txt"),
            *("--label-every", 7, "--camera", "pets", "--speed", 0, "--to", monitor.endpoint),
        )
        monitor.settled("labelled_frames", 114, window="all")
        scrape = monitor.settled("scoring_lag_seconds", 0)
        site = Client(monitor.url)
        confirmed = site.switches("pets", kind=["break", "swap"])
        assert len(confirmed) == scrape.get("identity_switches", window="all")
        first, second = site.switches("pets", kind="swap")[:2]
        this = {"camera": "pets", "id": first["id"]}

        page, faults = opened(browser)
        page.goto(monitor.url)
        page.get_by_role("link", name="pets").click()
        page.get_by_role("link", name="Swaps").click()
        thumbnail = page.locator(".switches img").first
        expect(thumbnail).to_have_js_property("naturalWidth", 480)
        thumbnail.click()

        video = page.locator("video")
        expect(video).to_have_js_property("paused", False)
        video.evaluate(WATCH_PICTURES)
        wait_for(lambda: video.evaluate("video => video.loop && video.dataset.shown > 0.3"))
        expect(page.locator("#plain")).to_be_hidden()

        player = site.json("/player.json", **this)
        moment = site.json("/api/switch", **this)["switch"]["frame"]
        assert first["after_frame"] < moment <= first["by_frame"]
        for key, step in ("m", 0), ("ArrowRight", 1), ("ArrowLeft", 0), ("ArrowLeft", -1):
            page.keyboard.press(key)
            expect(page.locator("#frame")).to_have_text(str(moment + step))
            start = player["times"][player["numbers"].index(moment + step)]
            expect(video).to_have_attribute("data-shown", f"{start:.3f}")
        page.get_by_role("button", name="0.25×").click()
        page.keyboard.press(" ")
        expect(video).to_have_js_property("paused", False)
        expect(video).to_have_js_property("playbackRate", 0.25)

        page.keyboard.press("1")
        page.keyboard.press("n")
        page.wait_for_url(f"**id={second['id']}&kind=swap")
        page.keyboard.press("p")
        page.wait_for_url(f"**id={first['id']}&kind=swap")
        expect(page.get_by_role("button", name="Real")).to_have_attribute("aria-pressed", "true")
        page.close()
        assert faults == []
        (row,) = csv.DictReader(io.StringIO(site.get("/verdicts.csv").body.decode("utf-8-sig")))
        assert (row["camera"], row["id"], row["verdict"]) == ("pets", first["id"], "real")

        processes = psutil.Process(monitor.process.pid).children(recursive=True)
        assert any(each.ppid() != monitor.process.pid for each in processes)  # the drawing process
        monitor.kill()
        wait_for(lambda: not any(map(running, processes)), what="every process to end")


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_on_a_phone_with_hostile_names_and_a_monitor_that_goes_away(browser, tmp_path):
    name = "<script>alert(1)</script>/../\"'门" + "W" * 100
    fields = {"camera": name, "run": name, "clip": name, "tracker": name}
    page, faults = opened(browser, viewport={"width": 340, "height": 640}, has_touch=True)

    def fits():
        page.wait_for_load_state()  # the elements are there before their styles
        return page.evaluate("document.documentElement.scrollWidth") <= 340

    with closing(Rig(tmp_path)) as rig, served(rig.settings) as site:
        rig.send(tracks(n, [name if n < 8 else 2], **fields) for n in range(1, 12))
        rig.send(labels(n, [name], **fields) for n in (1, 6, 11))
        rig.settle()
        page.goto(site.url)
        assert fits()
        page.get_by_role("link", name=name).tap()
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        assert fits()
        expect(page.locator("#watch")).to_be_in_viewport()
        page.locator("#watch").tap()
        expect(page.locator("video")).to_have_js_property("paused", False)
        expect(page.locator("#plain")).to_contain_text("settings name no recording")
        assert fits()
        fleet = browser.new_page()
        fleet.goto(site.url)
        assert faults == []

    page.get_by_role("button", name="Unsure").tap()
    expect(page.locator("#saved")).to_contain_text("Not saved")
    expect(page.get_by_role("button", name="Unsure")).to_have_attribute("aria-pressed", "false")
    fleet.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(fleet.locator("#offline")).to_contain_text("not answering")
