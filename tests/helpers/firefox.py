"""The installed Firefox, driven over WebDriver BiDi, with the few methods of Playwright's page
that the main path needs. Playwright itself drives only its own build."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

CENTRE = """(selector) => {
  const element = document.querySelector(selector);
  element.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
}"""
LOADED = """() => document.readyState === "complete"
  || new Promise((done) => addEventListener("pageshow", () => done()))"""
# With no names to look up and no proxy, the browser's own services reach nothing.
PREFERENCES = """user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("app.normandy.enabled", false);
"""


@contextmanager
def firefox_page(program, profile):
    (profile / "user.js").write_text(PREFERENCES)
    command = [program, "--headless", "--offline", "--profile", profile]
    command += ["--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as browser:
        try:
            addresses = (re.search(r"ws://127\.0\.0\.1:\d+", line) for line in browser.stderr)
            address = next(filter(None, addresses))[0]
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield FirefoxPage(socket)
        finally:
            browser.terminate()


class FirefoxPage:
    def __init__(self, socket):
        self.socket, self.ids, self.faults = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(timeout=120)))["type"] == "event":
            self.faults.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def set_viewport_size(self, size):
        self.send("browsingContext.setViewport", context=self.context, viewport=size)

    def goto(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def go_back(self):
        self.send("browsingContext.traverseHistory", context=self.context, delta=-1)
        self.evaluate(LOADED)

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify([await ({function})({json.dumps(argument)})]))()"
        target = {"context": self.context}
        reply = self.send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])[0]

    def inner_text(self, selector):
        return self.evaluate("(selector) => document.querySelector(selector).innerText", selector)

    def click(self, selector):
        press = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self._perform(
            "pointer", [{"type": "pointerMove"} | self.evaluate(CENTRE, selector), *press]
        )

    def fill(self, selector, text):
        self.click(selector)
        self.evaluate("() => document.activeElement.select()")
        keys = text or "\ue003"  # Backspace.
        self._perform(
            "key", [{"type": way, "value": k} for k in keys for way in ("keyDown", "keyUp")]
        )

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])
