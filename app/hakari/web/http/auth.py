"""Who is calling, by their bearer token."""

from typing import Annotated

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from hakari.db.database import Database
from hakari.errors import UnauthorizedError
from hakari.models import User
from hakari.services.accounts import tokens
from hakari.services.accounts.users import require_admin
from hakari.web.http.deps import Db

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
