import pytest

from hakari.server import running, worker
from hakari.services.analyses import analyses
from hakari.services.jobs import jobs
from tests.support.command_line import as_csv, simulated_form

ANSWERS = {"file": ("<b>marks.csv", as_csv(simulated_form(60, 8)))}


def test_a_dropped_file_becomes_a_report(teacher, colleague, pages_of, database):
    pages = pages_of(teacher)
    preview = pages.post("/analyses", files=ANSWERS).url.path
    assert pages_of(colleague).get(preview).status_code == 404
    again = pages.post(preview, {"ignore": "q7"})
    assert "<dd>7</dd>" in again.text
    waiting = pages.post(str(again.url), {"ignore": "q7"}, headers={"Accept-Language": "ja"})
    here = waiting.url.path
    assert "<progress" in waiting.text
    assert pages.get(f"{here}/report").status_code == 409
    assert worker.run_next(database)
    assert "The report is ready." in pages.get(here).text
    assert f"{here}/report" in pages.get("/analyses").text

    report = pages.get(f"{here}/report")
    assert '<html lang="ja">' in report.text
    assert "&lt;b&gt;marks.csv" in report.text
    assert ("<bdi>q6<" in report.text, "<bdi>q7<" in report.text) == (True, False)
    policy = report.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; style-src 'unsafe-inline';")
    for download in (
        pages.get(f"{here}/report?download=true"),
        teacher.send("GET", f"{here}/report"),
    ):
        assert download.headers["content-disposition"].startswith("attachment")
        assert download.content == report.content

    other = pages_of(colleague)
    assert {other.get(here + path).status_code for path in ("", "/report", "/delete")} == {404}
    colleague.call("DELETE", here, status=404)
    assert colleague.get("/analyses")["data"] == []
    assert "Delete the analysis" in pages.get(f"{here}/delete").text
    pages.post(f"{here}/delete")
    teacher.get(here, status=404)


def test_faults_in_a_file_are_shown_with_their_places(teacher, pages_of, database):
    rows = "id,a,b\n" + "".join(f"s{n},{n % 2},{n // 2 % 2}\n" for n in range(30)) + "last,1,<i>\n"
    queued = teacher.post("/analyses", files={"file": ("marks.csv", rows)}, status=202)
    worker.run_next(database)
    failed = teacher.get(f"/analyses/{queued['id']}")
    assert failed["status"] == "failed"
    assert "C32" in failed["errors"][0]["where"]
    shown = pages_of(teacher).get(f"/analyses/{queued['id']}").text
    assert "C32" in shown
    assert "<i>" not in shown


def test_marks_above_one_are_analysed_once_their_kind_is_chosen(teacher, pages_of, database):
    rows = "".join(f"s{n},{n % 4},{min(n % 4 + n % 2, 3)},{n % 4 // 2}\n" for n in range(40))
    pages = pages_of(teacher)
    refused = pages.post("/analyses", files={"file": ("marks.csv", "id,q1,q2,q3\n" + rows)})
    assert "choose partial credit or ratings" in refused.text
    again = pages.post(refused.url.path, {"model": "gpcm", "again": ""})
    waiting = pages.post(str(again.url), {"model": "gpcm"})
    worker.run_next(database)
    assert "marks.csv" in pages.get(f"{waiting.url.path}/report").text


def test_a_doubtful_file_leads_to_its_preview(teacher, pages_of, database):
    pages, files = pages_of(teacher), {"file": ("a.csv", ",pa,pb,pc\nQ1,1,1,0\nQ2,1,0,0")}
    asked = pages.post("/analyses", files=files)
    assert "The rows seem to be items" in asked.text
    form = {"shown_layout": "header=1,turned=no", "layout_turned": "yes", "again": ""}
    assert "Examinees</dt><dd>3<" in pages.post(asked.url.path, form).text
    pages.post(asked.url.path, {"cancel": ""})
    assert pages.get(asked.url.path).status_code == 404
    assert teacher.get("/analyses")["data"] == []

    ids = [teacher.post(f"/analyses{q}", files=files)["id"] for q in ("", "?layout=turned=yes")]
    while worker.run_next(database):
        pass
    unsaid, said = (teacher.get(f"/analyses/{one}") for one in ids)
    assert (unsaid["errors"][-1]["where"], said["status"]) == ("layout", "succeeded")


def test_a_missing_or_huge_file_is_refused_at_once(teacher, pages_of, monkeypatch):
    monkeypatch.setattr(analyses, "MOST_MEGABYTES", 0)
    for files, status in ((None, 422), (ANSWERS, 413)):
        refused = pages_of(teacher).post("/analyses", files=files)
        assert refused.status_code == status
        assert 'id="file-error"' in refused.text


def test_only_so_many_wait_and_only_so_many_are_kept(
    teacher, colleague, database, clock, monkeypatch
):
    monkeypatch.setattr(analyses, "MOST_KEPT", 4)

    def send(caller, status=202):
        clock.advance(seconds=1)
        return caller.post("/analyses", files={"file": ("empty.csv", b"")}, status=status).get("id")

    sent = [send(teacher) for _ in range(3)]
    send(teacher, 429)
    theirs = send(colleague)
    while worker.run_next(database):
        pass
    sent += [send(teacher) for _ in range(2)]
    assert [one["id"] for one in teacher.get("/analyses")["data"]] == sent[:0:-1]
    assert colleague.get(f"/analyses/{theirs}")["status"] == "failed"


def test_an_analysis_deleted_while_it_runs_leaves_nothing(teacher, database, clock):
    path = f"/analyses/{teacher.post('/analyses', files=ANSWERS)['id']}"
    with database.writing() as session:
        lease = jobs.claim(session, running.HANDLERS, clock())
    with pytest.raises(jobs.LeaseLostError):
        analyses.analyse_file(database, lease, lambda _: teacher.send("DELETE", path))
    assert teacher.get("/analyses")["data"] == []


def test_a_column_of_groups_is_checked_in_the_preview_and_compared_in_the_report(
    teacher, pages_of, database
):
    header, *rows = ANSWERS["file"][1].decode().split()
    lines = [
        f"{header},sex,form",
        *(f"{row},{('red', 'blue')[n % 2]},g{n // 2}" for n, row in enumerate(rows)),
    ]
    pages = pages_of(teacher)
    preview = pages.post("/analyses", files={"file": ("a.csv", "\n".join(lines))}).url.path
    assert "groups of 20 examinees or more" in pages.post(preview, {"group": "form"}).text
    chosen = pages.post(preview, {"group": "sex"})
    here = pages.post(str(chosen.url), {"group": "sex"}).url.path
    worker.run_next(database)
    assert "blue (30 examinees) against red" in pages.get(f"{here}/report").text
