"""Dates and times as people type them. One that could mean two things is refused."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
CLOCK = re.compile(
    r"(?P<date>.*?\d)[\s,]*(?:[\s,T]|\bat\s)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<zone>.*)",
    re.IGNORECASE,
)


def day_comes_first(text: str) -> bool | None:
    """What a date such as 25/03/2025 proves about its writer's order, if anything."""
    found = re.match(r"\D*(\d\d?)[-/.]\s?(\d\d?)[-/.]\s?\d", text)
    if found and (int(found[1]) > 12) != (int(found[2]) > 12):
        return int(found[1]) > 12
    return None


def parse_time(text: str, zone: tzinfo | None = None, day_first: bool | None = None) -> datetime:
    """A date and time, in `zone` unless it names its own. A ValueError says what is wrong."""
    found = CLOCK.fullmatch(" ".join(text.split()).lstrip("'"))
    if not found:
        raise ValueError("it is not a date with a time of day")
    hour = int(found["hour"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    zone = zone_named(found["zone"]) if found["zone"] else zone
    if zone is None:
        raise ValueError("it has no time zone")
    year, month, day = _date(found["date"], day_first)
    minute, second = int(found["minute"]), int(found["second"] or 0)
    microsecond = int((found["fraction"] or "").ljust(6, "0")[:6])
    return datetime(year, month, day, hour, minute, second, microsecond, zone)


def parse_deadline(text: str, zone: tzinfo | None) -> datetime:
    """One that is given to the minute lasts through that minute."""
    time = parse_time(text, zone)
    has_seconds = re.search(r"\d:\d\d:\d\d", text)
    return time if has_seconds else time.replace(second=59, microsecond=999_999)


def parse_extension(text: str, due: datetime) -> datetime:
    """The deadline that so many days or hours, or a later time, makes of `due`."""
    if found := re.fullmatch(r"\+?(\d{1,4}(?:\.\d+)?) *(minute|hour|day|week)s?", text.lower()):
        return due + timedelta(**{f"{found[2]}s": float(found[1])})
    if (time := parse_deadline(text, due.tzinfo)) < due:
        raise ValueError("it is before the due time")
    return time.astimezone(due.tzinfo)


def _date(text: str, day_first: bool | None) -> tuple[int, int, int]:
    digits = re.findall(r"\d+", text)
    numbers = [int(number) for number in digits]
    words = [word[:3] for word in re.findall(r"[a-z]+", text.lower())]
    months = [MONTHS.index(word) + 1 for word in words if word in MONTHS]
    if any(len(number) > 4 for number in digits):
        raise ValueError("its date cannot be read")
    if len(numbers) == 2 and len(months) == 1:
        year, day = numbers if len(digits[0]) == 4 else numbers[::-1]
        month = months[0]
    elif len(numbers) != 3:
        raise ValueError("its date cannot be read")
    elif len(digits[0]) == 4:
        year, month, day = numbers
    else:
        day, month, year = numbers
        day_first = day_comes_first(text) if day_first is None else day_first
        if day_first is None and day != month:
            raise ValueError("its day and month could be either way round")
        if not day_first:
            day, month = month, day
    return year + 2000 * (year < 100), month, day


def zone_named(name: str) -> tzinfo:
    if name.upper() in ("Z", "UTC", "GMT"):
        return timezone.utc
    if found := re.fullmatch(r"(?:UTC|GMT)?([-+])([01]?\d):?([0-5]\d)?", name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    # Abbreviations are refused: CST and IST each mean several zones.
    if "/" in name:
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo(name)
    raise ValueError(f"{name!r} is not a time zone such as Europe/London or +01:00")
