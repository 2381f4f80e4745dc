"""The live page, in a real browser. The tests make the ticks themselves."""

import socket
import threading
import time

import pytest
import uvicorn
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from snake_agents.games.colony.server import host as hosting
from snake_agents.games.colony.server.app import new_app
from snake_agents.games.colony.server.host import ColonyHost

PHONE, SMALL_SCREEN = (390, 700), (1024, 650)  # what a browser leaves of 1024x768


class Page:
    def __init__(self, browser):
        self.browser, self.port = browser, 0

    def start_server(self, **options):
        self.host, lock = ColonyHost(seed=1, walls=0, **{"mass": 60} | options), threading.Lock()
        app = new_app(self.host, 10**6, 20)

        async def between_ticks(scope, receive, send):
            if scope["type"] == "http" and scope["path"] in ("/board", "/keys", "/leave", "/game/"):
                with lock:  # these never wait, so no other request can start meanwhile
                    return await app(scope, receive, send)
            return await app(scope, receive, send)

        listener, self.lock = socket.create_server(("127.0.0.1", self.port)), lock
        self.port = listener.getsockname()[1]
        config = uvicorn.Config(between_ticks, ws="none", log_config=None, lifespan="off")
        self.server = uvicorn.Server(config)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]])
        self.thread.start()

    def stop_server(self):
        self.server.should_exit = True
        self.thread.join()

    def tick(self, ticks=1):
        with self.lock:
            for _ in range(ticks):
                self.host.tick()

    def open(self, size=SMALL_SCREEN):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1}
        self.cdp("Emulation.setDeviceMetricsOverride", **metrics, mobile=size == PHONE)
        self.cdp("Emulation.setTouchEmulationEnabled", enabled=size == PHONE)
        self.browser.get(f"http://127.0.0.1:{self.port}/")
        self.wait_for("tick", "Tick")

    def cdp(self, command, **arguments):
        return self.browser.execute_cdp_cmd(command, arguments)

    def set_offline(self, is_offline):
        speeds = {"latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
        self.cdp("Network.enable")
        self.cdp("Network.emulateNetworkConditions", offline=is_offline, **speeds)

    def reopen_in_a_new_tab(self):
        self.browser.switch_to.new_window("tab")
        *_, old, new = self.browser.window_handles
        self.browser.switch_to.window(old), self.browser.close()
        self.browser.switch_to.window(new)
        self.open()

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def until(self, condition):
        WebDriverWait(self.browser, 60, 0.02).until(lambda _: condition())

    def wait_for(self, name, words):
        self.until(lambda: words in self[name].text)

    def join(self, name):
        self["name"].clear(), self["name"].send_keys(name, Keys.ENTER)

    def wait_for_keys(self, keys):
        self.until(lambda: "".join(self.host.bots["ann"].keys.copy()) == keys)
        self.tick(len(keys))

    def is_in_sight(self, *names):
        return self.browser.execute_script(
            """return [...arguments].every((id) => {
              const box = document.getElementById(id).getBoundingClientRect();
              return box.height > 0 && box.bottom <= innerHeight && box.right <= innerWidth;
            })""",
            *names,
        )


@pytest.fixture
def page(browser):
    page = Page(browser)
    page.start_server()
    yield page
    browser.get("about:blank")
    page.stop_server()


def test_a_player_joins_once_steers_and_outlasts_a_reload_and_a_restart(page):
    page.open()
    page.join("José")
    page.wait_for("message", "cannot have 'é'")
    page["name"].clear(), page["name"].send_keys("Ann")
    ActionChains(page.browser).double_click(page["enter"]).perform()
    page.wait_for("ranking", "Ann")
    page.wait_for("rank", "Rank 1 of 1")
    session = page.host.bots["ann"].session
    assert session not in page.browser.page_source + page.browser.current_url
    ActionChains(page.browser).send_keys(Keys.UP, Keys.LEFT, Keys.DOWN, " ").perform()
    page.wait_for_keys("uld/")

    page.browser.refresh()
    page.wait_for("tick", "Tick")
    ActionChains(page.browser).send_keys(Keys.RIGHT).perform()
    page.wait_for_keys("r")
    assert page.host.bots["ann"].session == session and not page["join"].is_displayed()
    page.tick(200)
    page.wait_for("message", "starved")
    assert page.is_in_sight("help")

    page.set_offline(True)
    page.wait_for("trouble", "Your device is offline")
    page.set_offline(False)

    page.stop_server()
    page.wait_for("trouble", "No answer from the server")
    page.start_server()
    page.wait_for("message", "restarted")
    page["enter"].click()
    page.wait_for("ranking", "Ann")
    assert not page["trouble"].is_displayed()


def test_a_phone_steers_with_swipes_and_buttons(page):
    page.open(PHONE)
    assert page.is_in_sight("join", "board")
    page.join("Ann")
    page.until(lambda: page.is_in_sight("board", "pad"))

    def touch(first, *more):
        for kind, points in [("Start", [first]), *(("Move", [it]) for it in more), ("End", [])]:
            points = [{"x": x, "y": y} for x, y in points]
            page.cdp("Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=points)

    touch((200, 350), (200, 310), (200, 270), (150, 270))
    page.wait_for_keys("ul")
    for key in "dr/":
        box = page.browser.find_element("css selector", f"[data-key='{key}']").rect
        touch((box["x"] + 20, box["y"] + 20))
    page.wait_for_keys("dr/")


def test_a_player_keeps_their_place_between_ticks_and_in_the_background(page, monkeypatch):
    page.open()
    page.join("Ann")
    page.wait_for("rank", "Rank")
    ann, tab = page.host.bots["ann"], page.browser.current_window_handle
    page.browser.switch_to.new_window("tab")
    page.until(lambda: ann.dropped_at > time.monotonic() + 10 * hosting.SILENCE)
    page.browser.close(), page.browser.switch_to.window(tab)
    page.until(lambda: ann.dropped_at <= time.monotonic() + hosting.SILENCE)
    heard = ann.dropped_at
    page.until(lambda: ann.dropped_at > heard + 1)  # with no tick and no key

    monkeypatch.setattr(hosting, "SILENCE", -1)
    ann.dropped_at = 0
    page.tick()
    ActionChains(page.browser).send_keys(Keys.UP).perform()
    page.wait_for("message", "away too long")


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_player_comes_back_to_a_closed_tab_and_can_leave(page, is_frozen):
    page.open()
    page.join("Ann")
    page.wait_for("rank", "Rank")
    ann = page.host.bots["ann"]
    if is_frozen:
        page.cdp("Page.setWebLifecycleState", state="frozen")
        page.until(lambda: ann.dropped_at > time.monotonic() + 10 * hosting.SILENCE)
    page.reopen_in_a_new_tab()
    ActionChains(page.browser).send_keys(Keys.UP).perform()
    page.wait_for_keys("u")
    assert page.host.bots["ann"] is ann
    page["leave"].click()
    page.until(lambda: not page.host.bots)
    page["enter"].click()
    page.wait_for("rank", "Rank 1 of 1")


def test_with_storage_blocked_it_plays_and_a_closed_tab_frees_the_name(page):
    block = "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException(); }})"
    page.cdp("Page.addScriptToEvaluateOnNewDocument", source=block)
    page.open()
    page.join("Ann")
    page.wait_for("rank", "Rank")
    page.reopen_in_a_new_tab()
    page.until(lambda: not page.host.bots)


def test_the_controls_and_the_numbers_fit_small_screens(page):
    page.open()
    page.join("W" * 16)
    page.wait_for("rank", "Rank")
    for size in [(320, 480), (568, 320), PHONE]:
        page.open(size)
        page.wait_for("rank", "Rank")
        assert page.is_in_sight("board", "rank", "leave", "pad", "help"), size
        number = page.browser.find_element("css selector", "td:last-child").rect
        assert number["x"] + number["width"] <= size[0]


def test_many_colonies_are_told_apart_on_a_small_screen(page):
    names = [f"Bot{number}" for number in range(20)]
    for name in names:
        page.host.sign_up(name, None)
    page.open()
    assert page.is_in_sight("join", "board") and page["ranking"].rect["y"] < SMALL_SCREEN[1] / 2
    colours, written, images = page.browser.execute_script(
        """const written = [];
        CanvasRenderingContext2D.prototype.fillText = (text) => written.push(text);
        drawBoard(shown);
        drawRanking([{name: '<img src=x>', colony: 0, cells: 1, snakes: []}]);
        const colours = Array.from({length: 128}, (_, colony) => colourOf({colony}));
        return [colours, written, document.images.length]"""
    )
    assert len(set(colours)) == 128 and sorted(written) == sorted(names) and images == 0
