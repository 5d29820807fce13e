"""Health checks, and metrics for Prometheus."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from hmac import compare_digest

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import select

from hakari.db.database import OUTAGES, Database
from hakari.errors import UnavailableError
from hakari.services import installation
from hakari.services.accounts.users import require_admin
from hakari.services.jobs import jobs
from hakari.services.secrets import digest
from hakari.web.http.deps import Db, Now, site_of
from hakari.web.http.metrics import RequestMetrics
from hakari.web.http.problems import REFUSALS
from hakari.web.http.rest import Bearer, secret_of, user_of

router = APIRouter(tags=["health"], responses={"503": REFUSALS["503"]})


@router.get("/livez")
async def live() -> dict[str, str]:
    """200 while this process answers, whatever the state of the database."""
    return {"status": "ok"}


@router.get("/healthz")
def health(db: Db) -> dict[str, str]:
    """200 while the service and its database answer."""
    with db.snapshot() as connection:
        connection.execute(select(1))
    return {"status": "ok"}


@router.get("/readyz")
def ready(db: Db) -> dict[str, str]:
    """200 while an answer can be stored: the database has the right schema, and takes writes."""
    installation.check_ready(db)
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse, responses=REFUSALS)
def metrics(request: Request, db: Db, bearer: Bearer, now: Now) -> Response:
    """Prometheus text. The bearer token is HAKARI_METRICS_TOKEN, or an admin's."""
    token = site_of(request).settings.metrics_token
    is_scraper = token and compare_digest(digest(token), digest(secret_of(bearer)))
    if not is_scraper:
        require_admin(user_of(db, bearer))
    collector = _Metrics(request.app.state.metrics, db, now)
    return Response(generate_latest(collector), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class _Metrics(Collector):
    requests: RequestMetrics
    database: Database
    now: datetime

    def collect(self) -> Iterator[Metric]:
        yield from self.requests.collect()
        try:
            installation.check_ready(self.database)
            with self.database.reading() as session:
                backlog = jobs.backlog(session)
        except (*OUTAGES, UnavailableError):
            backlog = None
        yield GaugeMetricFamily("hakari_ready", "1 while answers can be stored.", bool(backlog))
        if backlog:
            counts = GaugeMetricFamily("hakari_jobs", "Background jobs.", labels=["status"])
            for status, count in backlog.counts.items():
                counts.add_metric([status], count)
            waited = (self.now - (backlog.waiting_since or self.now)).total_seconds()
            yield counts
            yield GaugeMetricFamily("hakari_job_wait_seconds", "Of the oldest queued job.", waited)
