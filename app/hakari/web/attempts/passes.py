"""The cookies that keep a student signed in, and no longer than they are at the computer."""

import re

from fastapi import Request, Response

from hakari.services.attempts.entry.roster import tidy_code
from hakari.services.attempts.state import roster_pass
from hakari.web.http.cookies import delete_cookie, read_cookie, set_cookie
from hakari.web.http.deps import site_of

PASS_COOKIE = "hakari_pass"
# Beside the pass, it keeps a student's home open until that has been left alone for this long.
HOME_COOKIE, HOME_SECONDS = "hakari_home", 30 * 60
# leaving.js sets both when a student's page goes. The second lasts only a few seconds.
_LEFT_COOKIE, _JUST_LEFT_COOKIE = "hakari_left", "hakari_just_left"


def sign_in(request: Request, reply: Response, examinee_id: str, code: str) -> None:
    set_cookie(request, reply, PASS_COOKIE, roster_pass(examinee_id, tidy_code(code)))
    hold_home(request, reply, examinee_id)
    if _LEFT_COOKIE in request.cookies:
        reply.delete_cookie(_LEFT_COOKIE)


def sign_out(request: Request, reply: Response) -> None:
    delete_cookie(request, reply, PASS_COOKIE)
    delete_cookie(request, reply, HOME_COOKIE)


def read_pass(request: Request) -> str:
    """Empty once its student has closed their last page."""
    has_left = _LEFT_COOKIE in request.cookies and _JUST_LEFT_COOKIE not in request.cookies
    return "" if has_left else read_cookie(request, PASS_COOKIE)


def pass_in(request: Request) -> tuple[str, str]:
    """The examinee's id, and their access code."""
    examinee_id, _, code = read_pass(request).partition(".")
    return examinee_id, code


def hold_home(request: Request, reply: Response, examinee_id: str) -> None:
    until = int(site_of(request).clock().timestamp()) + HOME_SECONDS
    set_cookie(request, reply, HOME_COOKIE, f"{examinee_id}.{until}", max_age=HOME_SECONDS)


def holds_home(request: Request, examinee_id: str) -> bool:
    """By the server's clock, since a school computer's may be wrong."""
    held = re.fullmatch(r"(\w+)\.(\d{1,12})", read_cookie(request, HOME_COOKIE), re.ASCII)
    now = site_of(request).clock().timestamp()
    return held is not None and held[1] == examinee_id and now < int(held[2])
