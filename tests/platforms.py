"""A small LTI platform on loopback, which keeps Canvas's rules or Moodle's, and a browser for it."""

import functools
import html
import json
import secrets
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime, timezone
from urllib.parse import urlencode, urljoin, urlsplit

import jwt
import requests
from bs4 import BeautifulSoup
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, abort, jsonify, request
from werkzeug.serving import WSGIRequestHandler, make_server

SPEC = "https://purl.imsglobal.org/spec/"
CLAIM, AGS = SPEC + "lti/claim/", SPEC + "lti-ags/scope/"
MEMBERS = SPEC + "lti-nrps/scope/contextmembership.readonly"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, TEACHER = [f"{ROLE}#Learner"], [f"{ROLE}#Instructor"]
ASSISTANT = [*TEACHER, f"{ROLE}/Instructor#TeachingAssistant"]
EXTENSION = "https://canvas.instructure.com/lti/submission"


@functools.cache
def private_key(name):
    return rsa.generate_private_key(65537, 2048)


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


@contextmanager
def running(app, port=0):
    server = make_server("127.0.0.1", port, app, threaded=True, request_handler=_Quiet)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield server.port
    finally:
        server.shutdown()
        server.server_close()


def member(subject, name, email, roles=LEARNER, **more):
    return {"user_id": subject, "name": name, "email": email, "roles": roles, **more}


class Platform:
    """`marks` are its gradebook, out of 100, by column and user. `outage` may answer any service."""

    def __init__(self, rules, client_id="client-1"):
        self.rules, self.client_id, self.key_id = rules, client_id, "first"
        self.tool = self.root = None
        self.members = [
            member("11", "Ada Sample", "ADA@example.edu"),
            member("12", "Bö Dummy", "other@example.edu", lis_person_sourcedid="002"),
            member("13", "Cy Mock", "cy@example.edu", lis_person_sourcedid="$Person.sourcedId"),
            member("21", "Tess Trial", "tess@example.edu", ASSISTANT),
            member("22", "Ivo Instance", "ivo@example.edu", TEACHER),
        ]
        self.scopes = [AGS + "score", AGS + "result.readonly"]
        self.marks, self.changed_at, self.submitted_at = defaultdict(dict), {}, {}
        self.scores, self.attempts, self.comments, self.picked = [], [], [], []
        self.unpublished, self.registration = set(), None
        self.outage = lambda: None
        self._launches, self._tokens = {}, {}
        self.app = self._app()

    @property
    def issuer(self):
        return self.root

    @property
    def settings(self):
        urls = {f"{name}_url": f"{self.root}/{name}" for name in ("auth", "token", "keys")}
        ids = {"deployment_ids": ["d1"], "context_ids": ["c1"]}
        return {"issuer": self.issuer, "client_id": self.client_id, **ids, **urls}

    def link(self, subject, key=None, sign=None, **claims):
        """Where a click in the LMS sends the browser. A claim that is None is left out."""
        self._launches[hint := secrets.token_hex(4)] = key, sign, claims
        asked = {"iss": self.issuer, "client_id": self.client_id, "login_hint": subject}
        asked |= {"lti_message_hint": hint, "target_link_uri": f"{self.tool}/lti/launch"}
        return f"{self.tool}/lti/login?{urlencode(asked)}"

    def picking_link(self, subject):
        settings = {"deep_link_return_url": f"{self.root}/picked", "data": "kept"}
        settings |= {"accept_types": ["ltiResourceLink"]}
        settings |= {"accept_presentation_document_targets": ["iframe"]}
        claims = {CLAIM + "message_type": "LtiDeepLinkingRequest", CLAIM + "resource_link": None}
        return self.link(
            subject, **claims, **{SPEC + "lti-dl/claim/deep_linking_settings": settings}
        )

    def signed(self, claims):
        return jwt.encode(claims, private_key(self.key_id), "RS256", {"kid": self.key_id})

    def _claims(self, subject, key, nonce):
        [who] = [one for one in self.members if one["user_id"] == subject]
        query = "?type_id=4" if self.rules == "moodle" else ""
        column = {"lineitem": f"{self.root}/columns/{key}{query}"} if key else {}
        return {
            "iss": self.issuer,
            "aud": self.client_id,
            "sub": subject,
            "nonce": nonce,
            "iat": int(time.time()),
            "exp": int(time.time()) + 60,
            "name": who["name"],
            "email": who["email"],
            CLAIM + "message_type": "LtiResourceLinkRequest",
            CLAIM + "version": "1.3.0",
            CLAIM + "deployment_id": "d1",
            CLAIM + "context": {"id": "c1", "title": "ML <b>101</b>"},
            CLAIM + "resource_link": {"id": "r1", "title": f"Homework {key}"},
            CLAIM + "roles": who["roles"],
            CLAIM + "lis": {"person_sourcedid": who.get("lis_person_sourcedid")},
            CLAIM + "custom": {"assignment": key} if key else None,
            SPEC + "lti-ags/claim/endpoint": {"scope": self.scopes, **column},
            SPEC + "lti-nrps/claim/namesroleservice": {
                "context_memberships_url": f"{self.root}/members"
            },
        }

    def _from_the_tool(self, token, audience):
        keys = jwt.PyJWKSet.from_dict(requests.get(f"{self.tool}/lti/keys").json())
        key = keys[jwt.get_unverified_header(token)["kid"]]
        return jwt.decode(token, key.key, ["RS256"], audience=audience, issuer=self.client_id)

    def _serve(self, scope):
        if not request.user_agent.string or scope not in self._tokens.get(
            request.authorization.token, ()
        ):
            abort(401)
        if reply := self.outage():
            abort(self.app.make_response(reply))

    def _paged(self, rows, wrap=lambda rows: rows):
        page = request.args.get("page", 0, int)
        reply = jsonify(wrap(rows[2 * page : 2 * page + 2]))
        if rows[2 * page + 2 :]:
            reply.headers["Link"] = f'<{request.base_url}?type_id=4&page={page + 1}>; rel="next"'
        return reply

    def _score_as_canvas(self, column, user, score, stamp):
        extension = score.get(EXTENSION, {})
        if column in self.unpublished:
            return {"errors": {"message": "The assignment is not published"}}, 422
        if stamp < self.changed_at.get((column, user), 0):
            return {"errors": {"message": "That timestamp is before the last"}}, 400
        if extension.get("new_submission", True):
            self.attempts.append((column, user))
        if extension.get("preserve_score") or (
            extension.get("prioritize_non_tool_grade") and user in self.marks[column]
        ):
            return {}, 200
        return self._keep(column, user, score, stamp, ("FullyGraded", "PendingManual"))

    def _score_as_moodle(self, column, user, score, stamp):
        if request.args.get("type_id") != "4":
            return "", 403
        if int(stamp) <= int(self.changed_at.get((column, user), 0)):
            return "", 409
        return self._keep(column, user, score, stamp, ("FullyGraded",))

    def _keep(self, column, user, score, stamp, final):
        self.changed_at[column, user] = stamp
        self.submitted_at[column, user] = score.get("submission", {}).get("submittedAt")
        self.comments += filter(None, [score.get("comment")])
        if score["gradingProgress"] in final and "scoreGiven" in score:
            self.marks[column][user] = round(
                100 * score["scoreGiven"] / score.get("scoreMaximum", 1), 2
            )
        else:
            self.marks[column].pop(user, None)
        return {}, 200

    def _app(self):
        app = Flask(__name__)

        @app.get("/keys")
        def keys():
            key = jwt.algorithms.RSAAlgorithm.to_jwk(
                private_key(self.key_id).public_key(), as_dict=True
            )
            return self.outage() or {
                "keys": [key | {"kid": self.key_id, "alg": "RS256", "use": "sig"}]
            }

        @app.get("/course")
        def course():
            return f'<h1>The LMS</h1><iframe width="900" height="500" src="{html.escape(request.args["src"])}"></iframe>'

        @app.get("/auth")
        def auth():
            asked = request.args
            fixed = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post"}
            fixed |= {"client_id": self.client_id, "redirect_uri": f"{self.tool}/lti/launch"}
            assert fixed.items() <= asked.to_dict().items()
            key, sign, changes = self._launches[asked["lti_message_hint"]]
            claims = self._claims(asked["login_hint"], key, asked["nonce"]) | changes
            token = (sign or self.signed)({k: v for k, v in claims.items() if v is not None})
            fields = {"id_token": token, "state": asked["state"]}
            inputs = "".join(
                f'<input type="hidden" name="{k}" value="{v}">' for k, v in fields.items()
            )
            return f'<form method="post" action="{asked["redirect_uri"]}">{inputs}</form><script>document.forms[0].submit()</script>'

        @app.post("/token")
        def token():
            self._from_the_tool(request.form["client_assertion"], [request.base_url, "lms.example"])
            if not set(scopes := request.form["scope"].split()) <= {*self.scopes, MEMBERS}:
                return {"error": "invalid_scope"}, 400
            self._tokens[given := secrets.token_hex(8)] = scopes
            return {"access_token": given, "expires_in": 3600}

        @app.get("/members")
        def members():
            self._serve(MEMBERS)
            return self._paged(self.members, lambda rows: {"members": rows})

        @app.get("/columns/<column>/results")
        def results(column):
            self._serve(AGS + "result.readonly")
            marks = self.marks[column].items()
            return self._paged(
                [{"userId": u, "resultScore": m, "resultMaximum": 100} for u, m in marks]
            )

        @app.post("/columns/<column>/scores")
        def scores(column):
            self._serve(AGS + "score")
            assert request.content_type == "application/vnd.ims.lis.v1.score+json"
            self.scores.append(score := json.loads(request.data))
            stamp = datetime.fromisoformat(score["timestamp"]).astimezone(timezone.utc).timestamp()
            if not any(
                one["user_id"] == score["userId"] and one["roles"] == LEARNER
                for one in self.members
            ):
                return {"errors": {"message": "They are not a student here"}}, 422
            return getattr(self, f"_score_as_{self.rules}")(column, score["userId"], score, stamp)

        @app.post("/picked")
        def picked():
            self.picked.append(self._from_the_tool(request.form["JWT"], self.issuer))
            return "<p>Saved in the LMS</p>"

        @app.get("/configuration")
        def configuration():
            if request.authorization.token != "once":
                abort(401)
            names = {
                "authorization_endpoint": "auth",
                "token_endpoint": "token",
                "jwks_uri": "keys",
            }
            names |= {"registration_endpoint": "registrations"}
            urls = {name: f"{self.root}/{path}" for name, path in names.items()}
            return {
                "issuer": request.args.get("as", self.issuer),
                "authorization_server": "lms.example",
                **urls,
            }

        @app.post("/registrations")
        def register():
            if request.authorization.token != "once":
                abort(401)
            self.registration = request.json
            return {
                "client_id": self.client_id,
                SPEC + "lti-tool-configuration": {"deployment_id": "d1"},
            }

        return app


@contextmanager
def platform(rules, tool, **options):
    """Named `localhost`, so that a browser takes it for another site than the tool."""
    made = Platform(rules, **options)
    with running(made.app) as port:
        made.root, made.tool = f"http://localhost:{port}", tool
        yield made


class Browser(requests.Session):
    """It fills in forms, and reaches only this machine."""

    def send(self, request, **options):
        assert urlsplit(request.url).hostname in ("localhost", "127.0.0.1"), request.url
        return super().send(request, **options)

    def submit(self, page, having="", **fields):
        forms = BeautifulSoup(page.text, "html.parser").find_all("form")
        form = next((one for one in forms if having in str(one)), None)
        assert form, page.text
        hidden = {
            one["name"]: one.get("value", "")
            for one in form.select("input[name][value]:not([type=checkbox])")
        }
        return self.post(urljoin(page.url, form.get("action", "")), data=hidden | fields)

    def launch(self, link):
        return self.submit(self.get(link))


def words(page):
    return " ".join(BeautifulSoup(page.text, "html.parser").get_text(" ").split())
