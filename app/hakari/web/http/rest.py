"""What REST routes share: who is calling, and the shape of a list."""

from collections.abc import Callable
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from hakari.db.database import Database
from hakari.errors import UnauthorizedError
from hakari.models import User
from hakari.services.accounts import tokens
from hakari.services.accounts.users import require_admin
from hakari.services.paging import PAGE_LIMIT, Page, Window
from hakari.web.http.deps import Db, public_url

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def secret_of(bearer: HTTPAuthorizationCredentials | None) -> str:
    if bearer is None:
        raise UnauthorizedError("Send a token, as the header Authorization: Bearer TOKEN.")
    return bearer.credentials


def user_of(db: Database, bearer: HTTPAuthorizationCredentials | None) -> User:
    secret = secret_of(bearer)
    with db.reading() as session:
        return tokens.authenticate(session, secret)


def _me(db: Db, bearer: Bearer) -> User:
    return user_of(db, bearer)


Me = Annotated[User, Depends(_me)]


async def _admin(me: Me) -> User:
    return require_admin(me)


Admin = Annotated[User, Depends(_admin)]

T = TypeVar("T")
Row = TypeVar("Row")


class Listing(BaseModel, Generic[T]):
    data: list[T]
    next: str | None


class _Paging:
    def __init__(self, request: Request, window: Window) -> None:
        self.request, self.window = request, window

    def listing(self, page: Page[Row], shape: Callable[[Row], T]) -> Listing[T]:
        following = self.request.url.include_query_params(
            offset=self.window.offset + self.window.limit
        )
        address = public_url(self.request, f"{following.path}?{following.query}")
        return Listing(data=list(map(shape, page.rows)), next=address if page.has_more else None)


async def _paging(
    request: Request,
    limit: Annotated[int, Query(ge=1, le=PAGE_LIMIT)] = PAGE_LIMIT,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> _Paging:
    return _Paging(request, Window(limit, offset))


Paging = Annotated[_Paging, Depends(_paging)]
