"""Results pages and a key correction at full size: python -m benchmarks.results

The baseline is the same page for a class of 30, in the same run.
"""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient
from sqlalchemy import event, func, select

from app.config import Settings
from app.models import Attempt, BankItem, Step
from app.services import installation, logins, tokens
from app.web.main import create_app
from app.web.pages.staff import LOGIN_COOKIE
from benchmarks.large_data import fill


def measure(database, client, method, path, repeats, **kwargs):
    """The least CPU time in ms, and the number of queries."""
    queries, times = [], []

    def count(*_):
        queries.append(1)

    event.listen(database.engine, "before_cursor_execute", count)
    for _ in range(repeats):
        queries.clear()
        start = time.process_time()
        client.request(method, path, **kwargs).raise_for_status()
        times.append(1000 * (time.process_time() - start))
    event.remove(database.engine, "before_cursor_execute", count)
    return min(times), len(queries)


def run(settings, database, filled):
    later = datetime.now(UTC) + timedelta(hours=1)
    with database.writing() as session:
        login = logins.open_login(session, tokens.authenticate(session, filled.token), later)
        attempt_id = session.scalar(select(Attempt.id).filter_by(test_id=filled.test_id).limit(1))
        most_answered = select(BankItem.id, func.count()).join(Step).group_by(BankItem.id)
        item_id, answers = session.execute(most_answered.order_by(func.count().desc())).first()
    test, (entry, exit_) = f"/tests/{filled.test_id}", filled.class_test_ids
    pages = {
        "results": f"{test}/results",
        "results, highest first, re-scored": f"{test}/results?order=theta&rescore=true",
        "results, searched": f"{test}/results?search=99",
        "figures": f"{test}/figures",
        "change": f"{test}/change?earlier={entry}",
        "one attempt": f"{test}/attempts/{attempt_id}",
        "a class's results": f"/tests/{exit_}/results",
        "a class's change, re-scored": f"/tests/{exit_}/change?earlier={entry}&rescore=true",
    }
    key = f"/api/v1/banks/{filled.bank_id}/items/{item_id}/key?limit=200"
    app = create_app(settings, database, lambda: later)
    headers = {"Authorization": f"Bearer {filled.token}"}
    with TestClient(app, cookies={LOGIN_COOKIE: login}, headers=headers) as client:
        found = {name: measure(database, client, "GET", path, 3) for name, path in pages.items()}
        found["CSV export"] = measure(database, client, "GET", f"{test}/results/export", 1)
        for name, path in (("key preview", key + "&dry_run=true"), ("key correction", key)):
            found[name] = measure(database, client, "POST", path, 1, json={"options": [2]})
    return found, answers


def at_size(**size):
    with TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None)
        database = installation.open_database(settings)
        found = run(settings, database, fill(database, **size))
        database.engine.dispose()
        return found


if __name__ == "__main__":
    small, _ = at_size(n_items=96, n_attempts=30, class_size=30)
    large, _ = at_size()
    # In a small bank, the most served item is in a fifth of the attempts or more.
    popular, answers = at_size(n_items=96, class_size=30)
    print(f"{'':36}{'30 attempts':>20}{'100,000 attempts':>20}   ratio")
    for name, (base, base_queries) in small.items():
        ms, queries = (popular if name.startswith("key") else large)[name]
        print(
            f"{name:36}{base:6.0f} ms {base_queries:2} queries{ms:6.0f} ms {queries:2} queries"
            f"{ms / base:8.1f}"
        )
    print(f"The corrected item has {answers:,} answers, in a bank of 96.")
