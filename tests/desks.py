"""A marker at a desk in this process, who follows links and sends forms as a browser would."""

from bs4 import BeautifulSoup
from werkzeug.datastructures import MultiDict

from mlgrade.web.app import create_app
from mlgrade.web.guard import Guard


class Marker:
    def __init__(self, client):
        self.client = client

    @classmethod
    def at(cls, out, name):
        guard = Guard("127.0.0.1")
        marker = cls(create_app(out, guard).test_client())
        return marker.open(f"/?token={guard.token}").open("/name").send("#naming", name=name)

    def _read(self, reply):
        self.status, self.address = reply.status_code, reply.request.full_path
        self.page = BeautifulSoup(reply.text, "html.parser")
        return self

    def open(self, address):
        return self._read(self.client.get(address, follow_redirects=True))

    def texts(self, selector):
        return [" ".join(one.get_text().split()) for one in self.page.select(selector)]

    def text(self, selector="main"):
        return " ".join(self.texts(selector))

    def follow(self, text, within="main"):
        links = self.page.select(f"{within} a")
        return self.open(next(a for a in links if text in " ".join(a.get_text().split()))["href"])

    def values(self, selector):
        return [one["value"] for one in self.page.select(selector)]

    def send(self, selector, **typed):
        form, fields = self.page.select_one(selector), MultiDict()
        for one in form.select("[name]") + self.page.select(f"[name][form='{form.get('id')}']"):
            if one.name == "select":
                fields.add(one["name"], (one.select_one("[selected]") or one.option)["value"])
            elif one.get("type") != "checkbox" or one.has_attr("checked"):
                fields.add(one["name"], one.get("value", "on" if one.get("type") else one.text))
        for name, value in typed.items():
            fields.setlist(name, value if isinstance(value, list) else [value])
        return self._read(self.client.post(form["action"], data=fields, follow_redirects=True))

    def mark(self, **typed):
        return self.send("#mark", **typed)

    def agree(self):
        return self.send("main form:has([name=agreed])")

    def answer_of(self, alias, question="why"):
        return self.open(f"/mark/{question}/answer/{alias}")

    def line(self, code):
        """The name of the field beside that line."""
        return self.page.select_one(f'textarea[aria-label*="{code}"]')["name"]
