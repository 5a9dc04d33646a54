"""One way to use a page as a reader does, in Debian's Chromium and Firefox.

Playwright drives Chromium. It needs a Firefox of its own, so the stock one is driven over WebDriver BiDi.
"""

import base64
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

DESKTOP, PHONE, HEIGHT = 1100, 390, 800
_PATIENCE_SECONDS = 60
_SOFTWARE_WEBGL = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
_FIREFOX_SETTINGS = {"webgl.force-enabled": True, "ui.prefersReducedMotion": 1, "general.smoothScroll": False}
_WEBDRIVER_KEYS = {
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Escape": "\ue00c",
    "End": "\ue010",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
}
_SEEN = """(selector, text) =>
    [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility() && e.textContent.includes(text ?? ""))"""
_NAMES_LIE_ON_THE_MAP = """() => seen(".names").every((names) => {
    const picture = names.parentNode.querySelector("canvas");
    return Math.hypot(picture.clientWidth - names.clientWidth, picture.clientHeight - names.clientHeight) < 2;
})"""


class Tab:
    """A browser gives it `go`, `_evaluate`, `click_at`, `drag`, `press`, `screenshot`, `_pdf` and `faults`."""

    def js(self, function, *arguments):
        """What a JavaScript function returns. It finds what is visible with `seen(selector, text)`."""
        call = f"({function})(...{json.dumps(arguments)})"
        return json.loads(self._evaluate(f"(async (seen) => JSON.stringify((await {call}) ?? null))({_SEEN})"))

    def wait(self, function, *arguments):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (result := self.js(function, *arguments)):
            assert not self.faults
            assert time.monotonic() < deadline, f"never true: {function} of {arguments}"
            time.sleep(0.05)
        return result

    def wait_for(self, selector, text=None):
        self.wait("(selector, text) => seen(selector, text).length", selector, text)

    def settle(self):
        """Until every map is drawn."""
        self.js("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        self.wait("() => !document.querySelector('.map[aria-busy=true]')")

    def texts(self, selector):
        """Of all that is visible, with plain spaces."""
        return [" ".join(text.split()) for text in self.js("(s) => seen(s).map((e) => e.innerText)", selector)]

    def text(self, selector="body"):
        return " ".join(self.texts(selector))

    def box(self, selector, text=None):
        """`left`, `right`, `top`, `bottom`, `width` and `height`, in the window."""
        return self.wait("(s, text) => seen(s, text)[0]?.getBoundingClientRect()", selector, text)

    def click(self, selector, text=None):
        self.wait_for(selector, text)
        self.js("(s, text) => seen(s, text)[0].scrollIntoView({block: 'nearest', inline: 'nearest'})", selector, text)
        box = self.box(selector, text)
        self.click_at(box["left"] + box["width"] / 2, box["top"] + box["height"] / 2)

    def fill(self, selector, text):
        self.js("(s) => { seen(s)[0].focus(); seen(s)[0].select() }", selector)
        self.press(*text)

    def choose(self, selector, label):
        """An option of a list, by its text."""
        chosen = """(selector, label) => {
            const [list] = seen(selector);
            list.value = [...list.options].find((option) => option.text === label).value;
            for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, {bubbles: true}));
        }"""
        self.js(chosen, selector, label)

    def pixel_of(self, lon_lat, selector=".map"):
        self.settle()
        x, y = self.js("(s, at) => Object.values(seen(s)[0].atlas.map.project(at))", selector, list(lon_lat))
        view = self.box(f"{selector} .map-view")
        return view["left"] + x, view["top"] + y

    def click_map(self, lon_lat, selector=".map"):
        self.js("(s) => seen(s)[0].scrollIntoView({block: 'center'})", f"{selector} .map-view")
        self.click_at(*self.pixel_of(lon_lat, selector))

    def drawn(self, layer, form="lines", selector=".map"):
        """The rows of a layer that are on the screen as `lines`, `points`, `areas`, `dashes` or `marks`."""
        self.settle()
        query = "(s, id) => seen(s)[0].atlas.map.queryRenderedFeatures({layers: [id]}).map((f) => f.properties.row)"
        return set(self.js(query, selector, f"{layer}-{form}"))

    def card(self):
        """Its facts by their labels, and its `title`."""
        self.wait_for(".card h4")
        facts = dict(zip(self.texts(".card dt"), self.texts(".card dd"), strict=True))
        return {"title": self.text(".card h4"), **facts}

    def printed(self):
        """On A4."""
        self.settle()
        return pypdfium2.PdfDocument(self._pdf())

    def printed_text(self):
        with self.printed() as document:
            return " ".join(" ".join(page.get_textpage().get_text_bounded() for page in document).split())


class _ChromiumTab(Tab):
    def __init__(self, browser, width, scripts):
        size = {"width": width, "height": HEIGHT}
        self.page = browser.new_page(
            viewport=size, reduced_motion="reduce", has_touch=width <= PHONE, java_script_enabled=scripts
        )
        self.faults, self.requests, self._touch = [], [], width <= PHONE
        self.page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.go, self._evaluate, self.close = self.page.goto, self.page.evaluate, self.page.close

    def before_load(self, function):
        self.page.add_init_script(f"({function})()")

    def click_at(self, x, y):
        (self.page.touchscreen.tap if self._touch else self.page.mouse.click)(x, y)

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            (self.page.keyboard.type if len(key) == 1 else self.page.keyboard.press)(key)

    def screenshot(self):
        return self.page.screenshot()

    def _pdf(self):
        return self.page.pdf(format="A4")


class _BiDi:
    def __init__(self, socket):
        self._socket, self._numbers, self.events = socket, itertools.count(), []

    def __call__(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(_PATIENCE_SECONDS))).get("id") != number:
            self.events.append(reply)
        assert reply["type"] == "success", reply
        return reply["result"]


class _FirefoxTab(Tab):
    def __init__(self, send, width, scripts):
        if not scripts:
            pytest.skip("Firefox cannot be driven with JavaScript off")
        self._send = send
        self._context = send("browsingContext.create", type="tab")["context"]
        send.events.clear()
        self._command("browsingContext.setViewport", viewport={"width": width, "height": HEIGHT})

    def _command(self, method, **params):
        return self._send(method, context=self._context, **params)

    def _events(self, method):
        return [event["params"] for event in self._send.events if event["method"] == method]

    @property
    def faults(self):
        return [entry["text"] for entry in self._events("log.entryAdded") if entry["level"] == "error"]

    @property
    def requests(self):
        sent = self._events("network.beforeRequestSent")
        return [each["request"]["url"] for each in sent if each["context"] == self._context]

    def before_load(self, function):
        self._send("script.addPreloadScript", functionDeclaration=function, contexts=[self._context])

    def go(self, address):
        self._command("browsingContext.navigate", url=address, wait="complete")

    def _evaluate(self, expression):
        reply = self._send(
            "script.evaluate", expression=expression, target={"context": self._context}, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]["value"]

    def _act(self, device, actions):
        self._command("input.performActions", actions=[{"type": device, "id": device, "actions": actions}])

    def drag(self, start, end):
        to_start, to_end = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in (start, end))
        down, up = ({"type": f"pointer{way}", "button": 0} for way in ("Down", "Up"))
        self._act("pointer", [to_start, down, *[to_end | {"duration": 50}] * (start != end), up])
        self._command("input.releaseActions")  # Or the next click would be a double one.

    def click_at(self, x, y):
        self.drag((x, y), (x, y))

    def press(self, *keys):
        strokes = itertools.product(keys, ("keyDown", "keyUp"))
        self._act("key", [{"type": way, "value": _WEBDRIVER_KEYS.get(key, key)} for key, way in strokes])

    def screenshot(self):
        return base64.b64decode(self._command("browsingContext.captureScreenshot")["data"])

    def _pdf(self):
        return base64.b64decode(self._command("browsingContext.print", page={"width": 21, "height": 29.7})["data"])

    def close(self):
        self._command("browsingContext.close")


@contextmanager
def _chromium(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_SOFTWARE_WEBGL)
        yield lambda width, scripts: _ChromiumTab(browser, width, scripts)
        browser.close()


@contextmanager
def _firefox(program):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        settings = [f'user_pref("{key}", {json.dumps(value)});' for key, value in _FIREFOX_SETTINGS.items()]
        Path(profile, "user.js").write_text("\n".join(settings))
        command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
        # Even when headless, it has WebGL only where there is a display.
        with (
            _running(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True) as screen,
            _running(command, env=os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}),
            connect(_address_in(Path(profile, "WebDriverBiDiServer.json")), max_size=None, proxy=None) as socket,
        ):
            send = _BiDi(socket)
            send("session.new", capabilities={})
            send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"])
            yield lambda width, scripts: _FirefoxTab(send, width, scripts)


@contextmanager
def _running(command, stdout=subprocess.DEVNULL, **options):
    with subprocess.Popen(command, stdout=stdout, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def _address_in(path):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (path.exists() and path.read_text().rstrip().endswith("}")):
        assert time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.05)
    return "ws://{ws_host}:{ws_port}/session".format(**json.loads(path.read_text()))


_BROWSERS = {
    "chromium": (_chromium, shutil.which("chromium") or shutil.which("chromium-browser")),
    "firefox": (_firefox, shutil.which("Xvfb") and shutil.which("firefox-esr")),
}


class Browser:
    def __init__(self, name, new_tab):
        self.name, self._new_tab = name, new_tab

    @contextmanager
    def open(self, page, width=DESKTOP, *, scripts=True, before_load=None):
        """An address, or the report in a folder. It must log no error, fetch nothing from elsewhere, run no user's
        text, and fit the window."""
        address = page if isinstance(page, str) else (page / "report.html").as_uri()
        own = "/".join(address.split("/")[:3]) if isinstance(page, str) else address
        tab = self._new_tab(width, scripts)
        try:
            if before_load:
                tab.before_load(before_load)
            tab.go(address)
            if scripts:
                tab.settle()
                tab.wait(_NAMES_LIE_ON_THE_MAP)
            yield tab
            assert tab.js("() => document.title") != "ran"
            assert tab.js("() => document.querySelectorAll('img').length") == 0
            assert tab.js("() => document.documentElement.scrollWidth") <= width
            assert tab.faults == []
            assert [url for url in tab.requests if not url.startswith((own, "blob:", "data:"))] == []
        finally:
            tab.close()


@contextmanager
def launched(name):
    launch, program = _BROWSERS[name]
    if not program:
        pytest.skip(f"{name}{' or Xvfb' * (name == 'firefox')} is not on the PATH")
    with launch(program) as new_tab:
        yield Browser(name, new_tab)
