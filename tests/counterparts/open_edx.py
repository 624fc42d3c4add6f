"""Open edX's lti-consumer-xblock as a platform, without the rest of Open edX. It has its own Python.

Arguments: its port, the tool's address, and a folder for its database.
"""

import sys
from types import SimpleNamespace
from unittest import mock
from wsgiref.simple_server import make_server

import django
from django.conf import settings

PORT, TOOL, FOLDER = sys.argv[1:]
ROOT, COURSE = f"http://localhost:{PORT}", "course-v1:Sample+ML+2027"
BLOCK = "block-v1:Sample+ML+2027+type@lti_consumer+block@one"
PEOPLE = {
    "ada": ("Ada Sample", "student"),
    "bo": ("Bö Dummy", "student"),
    "new": ("New Joiner", "student"),
    "ivo": ("Ivo Instance", "instructor"),
}


def as_anyone(respond):
    def middleware(request):
        request.user = SimpleNamespace(is_active=False, is_authenticated=False)
        return respond(request)

    return middleware


settings.configure(
    ALLOWED_HOSTS=["localhost"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{FOLDER}/edx.sqlite"}},
    FEATURES={},
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "rest_framework",
        "config_models",
        "lti_consumer",
    ],
    LMS_ROOT_URL=ROOT,
    LOGGING={
        "version": 1,
        "handlers": {"all": {"class": "logging.StreamHandler"}},
        "root": {"handlers": ["all"]},
    },
    MIDDLEWARE=["__main__.as_anyone"],
    MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "lti_consumer"]),
    PLATFORM_NAME="Sample",
    ROOT_URLCONF="__main__",
    SECRET_KEY="for tests",
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    USAGE_ID_PATTERN=r"(?P<usage_id>[^/]+)",
    USE_TZ=True,
)
django.setup()
urlpatterns = []


def stand_in_for_the_rest():
    from lti_consumer import models
    from lti_consumer.plugin import compat, views

    def members(course):
        return {
            at: {
                "id": at,
                "external_id": id,
                "name": name,
                "email": f"{id}@example.edu",
                "roles": [role],
            }
            for at, (id, (name, role)) in enumerate(PEOPLE.items())
        }

    compat.load_enough_xblock = mock.Mock(side_effect=ValueError)
    compat.load_block_as_user = lambda location: SimpleNamespace(has_score=False)
    compat.get_course_members, compat.merge_course_forum_roles = members, mock.Mock()
    compat.nrps_pii_disallowed = lambda: False
    compat.user_has_studio_write_access = lambda user, course: True
    views.get_lti_pii_sharing_state_for_course = lambda course: True
    views.LtiNrpsContextMembershipViewSet.attach_external_user_ids = mock.Mock()
    models.LtiConfiguration.sync_configurations = mock.Mock()


def serve():
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponseRedirect, JsonResponse
    from django.urls import include, path
    from lti_consumer import api, models
    from lti_consumer.data import Lti1p3LaunchData
    from opaque_keys.edx.keys import UsageKey

    call_command("migrate", run_syncdb=True, verbosity=0)
    passport = models.Lti1p3Passport.objects.create(lti_1p3_tool_keyset_url=f"{TOOL}/lti/keys")
    configuration = models.LtiConfiguration.objects.create(
        version="lti_1p3",
        config_store="CONFIG_ON_DB",
        location=UsageKey.from_string(BLOCK),
        lti_1p3_passport=passport,
        lti_1p3_oidc_url=f"{TOOL}/lti/login",
        lti_1p3_launch_url=f"{TOOL}/lti/launch",
        lti_advantage_enable_nrps=True,
        lti_advantage_deep_linking_enabled=True,
        lti_advantage_deep_linking_launch_url=f"{TOOL}/lti/launch",
    )

    def click(request, who):
        name, role = PEOPLE[who]
        about = {"name": name, "email": f"{who}@example.edu", "context_id": COURSE}
        data = Lti1p3LaunchData(who, role, configuration.config_id, BLOCK, **about)
        if "pick" in request.GET:
            return HttpResponseRedirect(
                api.get_lti_1p3_launch_start_url(data, deep_link_launch=True)
            )
        return HttpResponseRedirect(api.get_lti_1p3_content_url(data))

    def about(request):
        base = f"{ROOT}/api/lti_consumer/v1"
        given = {"issuer": ROOT, "client_id": passport.lti_1p3_client_id, "deployment_ids": ["1"]}
        given |= {"context_ids": [COURSE], "auth_url": f"{base}/launch/"}
        given |= {"token_url": f"{base}/token/{passport.passport_id}"}
        given |= {"keys_url": f"{base}/public_keysets/{passport.passport_id}"}
        marks = {
            one.user_id: [one.score_given, one.score_maximum]
            for one in models.LtiAgsScore.objects.all()
        }
        return JsonResponse({"settings": given, "marks": marks})

    urlpatterns.append(path("api/", include("lti_consumer.plugin.urls", namespace="lti_consumer")))
    urlpatterns.extend([path("click/<who>", click), path("about", about)])
    make_server("127.0.0.1", int(PORT), get_wsgi_application()).serve_forever()


stand_in_for_the_rest()
serve()
