"""The tables."""

from hakari.models import lti
from hakari.models.accounts import ApiToken, AuditEvent, Invitation, Login, SentForm, Throttle, User
from hakari.models.attempts import Attempt, Domain, FormerResult, Step
from hakari.models.banks import (
    Bank,
    BankItem,
    BankShare,
    Flag,
    PassageText,
    Revision,
    StoredMedia,
    WaitingFile,
)
from hakari.models.base import Base, new_id
from hakari.models.calibration import (
    Calibration,
    Cohort,
    ImportedAnswers,
    ParameterSet,
    Publication,
    ResponseImport,
)
from hakari.models.jobs import Analysis, Job
from hakari.models.tests import (
    Allowance,
    Assignment,
    ClassShare,
    Examinee,
    Practice,
    SchoolClass,
    Test,
)

__all__ = [
    "Allowance", "Analysis", "ApiToken", "Assignment", "Attempt", "AuditEvent", "Bank", "BankItem",
    "BankShare", "Base", "Calibration", "ClassShare", "Cohort", "Domain", "Examinee", "Flag",
    "FormerResult", "ImportedAnswers", "Invitation", "Job", "Login", "ParameterSet", "PassageText",
    "Practice", "Publication", "ResponseImport", "Revision", "SchoolClass", "SentForm", "Step",
    "StoredMedia", "Test", "Throttle", "User", "WaitingFile", "lti", "new_id",
]  # fmt: skip
