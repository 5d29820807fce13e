"""Where a teacher turns a class's practice on and off."""

from fastapi import APIRouter, Request, Response

from hakari.messages import Message
from hakari.services.banks import banks
from hakari.services.classes import classes
from hakari.services.home import setting_aside
from hakari.web.http.deps import Db, Now, public_url
from hakari.web.http.staff import Shown, Staff, confirm, done, page

router = APIRouter(prefix="/classes/{class_id}/practice")


@router.get("")
def offers(class_id: str, request: Request, db: Db, me: Staff, window: Shown) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        size = classes.count_examinees(session, school_class)
        found = setting_aside.list_banks(session, class_id, me, window)
    return page(
        request,
        "home/practice.html",
        school_class=school_class,
        size=size,
        offers=found,
        window=window,
        link=public_url(request, "/home"),
    )


@router.get("/{bank_id}")
def ask_to_turn_on(
    class_id: str, bank_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, setting_aside.giver_of(session, class_id, me))
        more = len(setting_aside.to_set_aside(session, bank, now))
        questions = banks.count_items(session, bank)
    outcome = Message("The class gets the questions that are already set aside for practice.")
    if more:
        outcome = Message(
            "Practice shows the right answers, so {count} of the bank's {all} questions will be "
            "set aside for it, from easy to hard in each topic. No test that counts will ask "
            "them, whoever gives it and whenever. Once a student has practised, tests get them "
            "back only after that class is archived.",
            count=more,
            all=questions,
        )
    return confirm(
        request,
        Message('Let the class practise on "{name}"?', name=bank.name),
        outcome,
        button=Message("Turn practice on"),
        back=f"/classes/{class_id}/practice",
    )


@router.post("/{bank_id}")
def turn_on(class_id: str, bank_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    with db.writing() as session:
        setting_aside.turn_on(session, class_id, bank_id, user=me, now=now)
    said = Message("Practice is on. Students find it on their home page.")
    return done(request, f"/classes/{class_id}/practice", said)


@router.post("/{bank_id}/off")
def turn_off(
    class_id: str, bank_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.writing() as session:
        setting_aside.turn_off(session, class_id, bank_id, user=me, now=now)
    return done(request, f"/classes/{class_id}/practice", Message("Practice is off."))
