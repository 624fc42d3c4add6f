"""Sending people their links through the course's mail server."""

import os
import smtplib
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid

from mlgrade.addresses import is_loopback
from mlgrade.course.model import Course, Mail
from mlgrade.course.people import Person
from mlgrade.errors import MlgradeError
from mlgrade.rendering import environment

TIMEOUT_SECONDS = 20
TLS_PORT = 465


def send_links(course: Course, links: Sequence[tuple[Person, str]]) -> list[str]:
    """Returns who could not be sent theirs, each with why."""
    if not (mail := course.mail):
        raise MlgradeError("course.yaml has no `mail`. Add it, or use the CSV in a mail merge.")
    failures = []
    with _connected(mail) as server:
        for person, link in links:
            try:
                server.send_message(_message(course, mail, person, link))
            except (OSError, ValueError) as error:
                failures.append(f"{person}: {error}")
    return failures


def _message(course: Course, mail: Mail, person: Person, link: str) -> EmailMessage:
    if person.email.count("@") != 1 or set(person.email) & set(" ,;<>"):
        raise ValueError("the roster has no single email address for them")
    message = EmailMessage()
    message["From"], message["To"] = mail.sender, person.email
    message["Subject"] = f"Your link to {' '.join(course.title.split())}"
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain=mail.host)
    template = environment().get_template("link_mail.txt.j2")
    message.set_content(template.render(course=course, person=person, link=link))
    return message


@contextmanager
def _connected(mail: Mail) -> Iterator[smtplib.SMTP]:
    """Never in the clear, unless the server is on this machine."""
    if mail.password_env and mail.password_env not in os.environ:
        raise MlgradeError(f"Set {mail.password_env} to the mail server's password.")
    context = ssl.create_default_context()
    try:
        server: smtplib.SMTP
        if mail.port == TLS_PORT:
            server = smtplib.SMTP_SSL(
                mail.host, mail.port, timeout=TIMEOUT_SECONDS, context=context
            )
        else:
            server = smtplib.SMTP(mail.host, mail.port, timeout=TIMEOUT_SECONDS)
        with server:
            if mail.port != TLS_PORT and not is_loopback(mail.host):
                server.starttls(context=context)
            if mail.password_env:
                server.login(mail.user or mail.sender, os.environ[mail.password_env])
            yield server
    except OSError as error:
        raise MlgradeError(f"The mail server {mail.host} cannot be used: {error}") from error
