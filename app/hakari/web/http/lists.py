"""The shape that every list has."""

from collections.abc import Callable
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request
from pydantic import BaseModel

from hakari.services.paging import PAGE_LIMIT, Page, Window
from hakari.web.http.deps import public_url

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
