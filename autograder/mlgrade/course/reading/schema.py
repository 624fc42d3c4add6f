"""The keys of course.yaml, and what is said of one that is misspelt, missing or of a wrong kind."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from mlgrade.addresses import is_private
from mlgrade.course.people import suggestion
from mlgrade.course.reading.document import Document
from mlgrade.submissions.sheets import parse_number


def _number(text: Any) -> Any:
    number = parse_number(text.removesuffix("%")) if isinstance(text, str) else None
    return text if number is None else number


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _url(text: str) -> str:
    if not is_private(text):
        raise ValueError(f"cannot be {text!r}: write an address that starts with https://")
    return text


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w{0,63}", text):  # it may be the secret, so it is not repeated
        raise ValueError("must be the name of an environment variable, such as ML_SECRET")
    return text


Url = Annotated[str, AfterValidator(_url)]
Variable = Annotated[str, AfterValidator(_variable)]
Amount = Annotated[float, BeforeValidator(_number), Field(ge=0, le=100_000)]
Count = Annotated[int, Field(ge=0, le=1000)]
Texts = Annotated[list[str], BeforeValidator(_one_or_more)]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        """A known key with nothing after it is as good as absent."""
        if not isinstance(data, dict):
            return {} if data is None else data
        return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}


class LateKeys(Keys):
    percent_per_day: Annotated[Amount, Field(le=100)] = 0
    grace_minutes: Amount = 0
    days_at_most: Count | None = None


class CategoryKeys(Keys):
    weight: Amount
    drop_lowest: Count = 0


class AssignmentKeys(Keys):
    source: str
    category: str = ""
    opens: str = ""
    due: str = ""
    uploads_per_day: Annotated[Count, Field(ge=1)] | None = None
    groups: str = ""
    extensions: dict[str, str] = {}
    excused: Texts = []


class MailKeys(Keys):
    host: str
    port: Annotated[int, Field(ge=1, le=65535)] = 587
    sender: str = Field(alias="from")
    user: str = ""
    password_env: str = ""


class OidcKeys(Keys):
    issuer: Url
    client_id: str
    client_secret_env: Variable


class HubKeys(Keys):
    url: Url
    client_id: str
    client_secret_env: Variable


class PlatformKeys(Keys):
    issuer: str
    client_id: str
    deployment_ids: Texts = []
    context_ids: Texts = []
    auth_url: Url
    token_url: Url
    keys_url: Url
    token_audience: str = ""


class SignInKeys(Keys):
    oidc: OidcKeys | None = None
    jupyterhub: HubKeys | None = None
    lti: list[PlatformKeys] = []


class CourseKeys(Keys):
    title: str
    timezone: str = ""
    roster: Texts
    slip_days: Count = 0
    late: LateKeys | None = None
    categories: dict[str, CategoryKeys] = {}
    assignments: dict[str, AssignmentKeys]
    regrade_days: Amount = 7
    mail: MailKeys | None = None
    sign_in: SignInKeys = SignInKeys()


Model = TypeVar("Model", bound=Keys)

_KINDS = {
    "string_type": "write a single value here",
    "dict_type": "write lines of the form 'name: value' under it",
    "model_type": "write lines of the form 'name: value' under it",
    "list_type": "write a list, such as [a, b]",
    "int_parsing": "write a whole number",
    "float_parsing": "write a number",
}


def validated(model: type[Model], document: Document, problems: list[str]) -> Model | None:
    """What is wrong is noted and taken out, so that the rest can be checked further."""
    is_first = True
    while True:
        try:
            return model.model_validate(document.data)
        except ValidationError as error:
            errors = error.errors()
        if is_first:
            problems += [f"{document.where(*one['loc'])}: {_said(one)}" for one in errors]
        is_first = False
        places = {one["loc"][: -1 if one["type"] == "missing" else None] for one in errors}
        if () in places:
            return None
        for *within, last in sorted(places, key=lambda p: (len(p), str(p[-1]).zfill(9)))[::-1]:
            holder = document.data
            for step in within:
                holder = holder[step]
            del holder[last]


def _said(error: ErrorDetails) -> str:
    name = next((step for step in reversed(error["loc"]) if isinstance(step, str)), "the file")
    if error["type"] == "missing":
        return f"{name!r} is missing. Add it."
    if error["type"] == "extra_forbidden":
        known = list(_keys_at(CourseKeys, error["loc"][:-1]))
        advice = suggestion(name, known) or f" Those here are {', '.join(known)}."
        return f"{name!r} is not a key.{advice}"
    if error["type"] == "value_error":
        return f"{name!r} {error['ctx']['error']}."
    given = f" cannot be {error['input']!r}" if isinstance(error["input"], str) else " is not right"
    advice = _KINDS.get(error["type"]) or error["msg"].replace("Input", "it")
    return f"{name!r}{given}: {advice}."


def _keys_at(model: type[Keys], place: tuple[str | int, ...]) -> Iterator[str]:
    schema = model.model_json_schema()
    here = schema
    for step in place:
        here = (
            here.get("properties", {}).get(step)
            or here.get("additionalProperties")
            or here["items"]
        )
        here = here.get("anyOf", [here])[0]
        here = schema["$defs"][here["$ref"].rpartition("/")[2]] if "$ref" in here else here
    yield from here["properties"]
