"""Where a co-teacher who does not share the bank differs from the class's owner."""

_FOR_THE_OWNER = """
POST /api/v1/classes/{class}/archive
POST /api/v1/classes/{class}/unarchive
DELETE /api/v1/classes/{class}/shares/{user}
POST /classes/{class}/archive
POST /classes/{class}/unarchive
POST /classes/{class}/sharing/{user}/stop
GET /classes/{class}/examinees/{examinee}/move
"""
_WITH_THE_BANK = """
PATCH /api/v1/tests/{untaken_test}
POST /api/v1/tests/{exit_test}/repeats
POST /api/v1/tests/{exit_test}/move-to-live-set
GET /api/v1/tests/{untaken_test}/key-exposure
POST /api/v1/tests/{untaken_test}/reserve
POST /api/v1/tests/{reserving_test}/release
POST /api/v1/tests/{entry_test}/lti-link
DELETE /api/v1/tests/{entry_test}/lti-link
GET /tests/{exit_test}/settings
POST /tests/{untaken_test}/settings
POST /tests/{exit_test}/repeat
POST /tests/{untaken_test}/reserve
POST /tests/{reserving_test}/release
GET /tests/{entry_test}/lms/revoke
POST /tests/{entry_test}/lms/revoke
"""

CO_TEACHER_EXCEPTIONS = {
    **dict.fromkeys(filter(None, (_FOR_THE_OWNER + _WITH_THE_BANK).splitlines()), 403),
    "POST /api/v1/tests/{exit_test}/copies": 404,
    "POST /api/v1/tests/{untaken_test}/attempts": 404,
    # These work, though they name a bank or a user as well as the class.
    "DELETE /api/v1/classes/{class}/practice/{practice_bank}": 204,
    "POST /classes/{class}/practice/{practice_bank}/off": 303,
    "GET /classes/{class}/sharing/{user}/stop": 200,
}
