"""Headless Chromium, through its WebDriver. Both are found on PATH."""

import base64
import json
import os
import signal
import socket
import subprocess
import urllib.error
import urllib.request
from contextlib import ExitStack

from rig.server import HOST, find_program, free_port
from tests.e2e.support.program import PATIENCE_SECONDS, wait_until

REMEDY = "install Debian's chromium and chromium-driver"
# It must ask nothing of any other server.
QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)
TAB, ENTER, ESCAPE = "\ue004", "\ue007", "\ue00c"
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"


class Browser(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def __enter__(self):
        port = free_port()
        command = [find_program("chromedriver", None, REMEDY), f"--port={port}", "--silent"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "TZ": "UTC"}
        driver = self.enter_context(subprocess.Popen(command, env=environment, start_new_session=True))
        self.callback(os.killpg, driver.pid, signal.SIGKILL)
        try:
            self._begin_session(port)
        except BaseException:
            self.close()
            raise
        return self

    def _begin_session(self, port):
        def listens():
            with socket.socket() as probe:
                return probe.connect_ex((HOST, port)) == 0

        wait_until(listens, "chromedriver listens")
        flags = [f"--{flag}" for flag in QUIET.split()] + ["--no-sandbox"] * (os.geteuid() == 0)
        flags += [f"--user-data-dir={self.folder}/profile", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}"]
        options = {"binary": find_program("chromium", None, REMEDY), "args": [*flags, "--window-size=1200,1100"]}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "WARNING"}}
        self.session = f"http://{HOST}:{port}/session"
        self.session += "/" + self.call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def call(self, path, body=None):
        request = urllib.request.Request(self.session + path, None if body is None else json.dumps(body).encode())
        try:
            with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def open(self, url):
        self.call("/url", {"url": url})

    def evaluate(self, expression, *arguments):
        return self.call("/execute/sync", {"script": f"return {expression}", "args": arguments})

    def texts(self, selector):
        """Of the elements that are shown."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility())"
        return self.evaluate(f"{shown}.map((e) => e.innerText ?? e.textContent)", selector)

    def wait_for(self, selector, text=""):
        return wait_until(lambda: [each for each in self.texts(selector) if text in each], f"{selector} shows '{text}'")

    def _element(self, selector):
        return "/element/" + self.call("/element", {"using": "css selector", "value": selector})[ELEMENT]

    def choose(self, name, value):
        self.call(self._element(f"select[name={name}] [value='{value}']") + "/click", {})

    def click(self, selector):
        self.wait_for(selector)
        self.call(f"{self._element(selector)}/click", {})

    def type(self, selector, keys):
        self.wait_for(selector)
        self.call(f"{self._element(selector)}/value", {"text": keys})

    def middle(self, selector):
        """Its place in the window, once it has been scrolled into that."""
        self.wait_for(selector)
        self.evaluate("document.querySelector(arguments[0]).scrollIntoView({block: 'nearest'})", selector)
        box = self.evaluate("document.querySelector(arguments[0]).getBoundingClientRect()", selector)
        return int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)

    def _point(self, *steps):
        self.call("/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})

    def click_twice(self, place, pause_ms):
        """On whatever is there each time."""
        click = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        move = {"type": "pointerMove", "x": place[0], "y": place[1]}
        self._point(move, *click, {"type": "pause", "duration": pause_ms}, *click)

    def drag(self, start, end):
        down, up = ({"type": "pointerMove", "x": x, "y": y} for x, y in (start, end))
        self._point(down, {"type": "pointerDown", "button": 0}, up, {"type": "pointerUp", "button": 0})

    def press(self, key):
        steps = [{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}]
        self.call("/actions", {"actions": [{"type": "key", "id": "keyboard", "actions": steps}]})

    def emulate(self, width=None, scheme="light"):
        """A screen of that width, or else the window's own."""
        screen = {"width": width or 0, "height": 0, "deviceScaleFactor": 0, "mobile": False}
        colours = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        for command, values in {"setDeviceMetricsOverride": screen, "setEmulatedMedia": colours}.items():
            self.call("/goog/cdp/execute", {"cmd": f"Emulation.{command}", "params": values})

    def screenshot(self):
        return base64.b64decode(self.call("/screenshot"))

    def complaints(self):
        """What the console has had since the last call, but for the replies whose status is an error."""
        return [
            entry["message"]
            for entry in self.call("/se/log", {"type": "browser"})
            if "status of" not in entry["message"]
        ]
