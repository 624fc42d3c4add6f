"""Noticing that an answer loops in Python: that some step of the student's own code runs twice."""

import sys
import traceback
from itertools import takewhile
from types import FrameType
from typing import Any

from .bans import BannedCall
from .ownership import is_own_code
from .pools import PACKAGES, package_of
from .wording import places


class LoopWatch:
    """While entered, stops the first loop, comprehension, recursion or mapped function.

    `found` says where that was. The frames are kept, so that no two share an identity.
    """

    def __init__(self) -> None:
        self.found = ""
        self._seen: set[tuple[Any, ...]] = set()

    def __enter__(self) -> None:
        self._tracer = sys.gettrace()
        sys.settrace(self._called)

    def __exit__(self, *exception: object) -> None:
        sys.settrace(self._tracer)

    def _called(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_back is None:
            return None
        if not is_own_code(frame.f_code.co_filename):
            is_entry = is_own_code(frame.f_back.f_code.co_filename)
            if is_entry and frame.f_code.co_name != "<module>" and package_of(frame) in PACKAGES:
                self._stop(frame.f_back)  # a pool would loop out of our sight
            return None
        callers = (caller for caller, _ in traceback.walk_stack(frame.f_back))
        inside = list(takewhile(lambda caller: caller.f_code.co_filename != "<probe>", callers))
        own = [caller for caller in inside if is_own_code(caller.f_code.co_filename)]
        if any(caller.f_code is frame.f_code for caller in own):
            self._stop(frame)
        # A library that calls the student's function again and again is looping on their behalf.
        for site in (own or inside)[:1]:
            self._once(site, frame.f_code)
        return self._stepped

    def _stepped(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            self._once(frame)
        return self._stepped

    def _once(self, frame: FrameType, callee: object = None) -> None:
        if (frame, frame.f_lasti, callee) in self._seen:
            self._stop(frame)
        self._seen.add((frame, frame.f_lasti, callee))

    def _stop(self, frame: FrameType) -> None:
        self.found = "\n".join(places(traceback.extract_stack(frame))[-1:]) or "  in a library"
        raise BannedCall("a loop")
