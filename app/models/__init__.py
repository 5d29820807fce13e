"""The tables."""

from app.models.accounts import ApiToken, AuditEvent, Invitation, Login, SentForm, Throttle, User
from app.models.attempts import Attempt, FormerResult, Step
from app.models.banks import Bank, BankItem, BankShare, Flag, Revision, StoredImage, WaitingFile
from app.models.base import Base, new_id
from app.models.calibration import (
    Cohort,
    ImportedAnswers,
    ParameterSet,
    Publication,
    ResponseImport,
)
from app.models.jobs import Job
from app.models.tests import Allowance, Examinee, SchoolClass, Test

__all__ = [
    "Allowance", "ApiToken", "Attempt", "AuditEvent", "Bank", "BankItem", "BankShare", "Base",
    "Cohort", "Examinee", "Flag", "FormerResult", "ImportedAnswers", "Invitation", "Job", "Login",
    "ParameterSet", "Publication", "ResponseImport", "Revision", "SchoolClass", "SentForm", "Step",
    "StoredImage", "Test", "Throttle", "User", "WaitingFile", "new_id",
]  # fmt: skip
