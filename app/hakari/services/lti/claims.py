"""The claims of a launch, as far as hakari reads them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from hakari.services.lti.calls import Address, quoted
from hakari.services.lti.platforms import Identifier

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
KEY_PARAMETER = "hakari_key"

_IN_COURSE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
_TEACHING = {"Instructor", "TeachingAssistant", "ContentDeveloper", "Administrator"}
_TEST_USER = "http://purl.imsglobal.org/vocab/lti/system/person#TestUser"

Role = Literal["teacher", "student", "test_student"]
Text = Annotated[str, BeforeValidator(lambda text: quoted(text) if isinstance(text, str) else "")]
OptionalAddress = Annotated[Address | None, BeforeValidator(lambda url: url or None)]


class Claims(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Person(Claims):
    """A launch's user, or a member of a roster."""

    subject: str
    roles: list[str]
    name: Text = ""
    given_name: Text = ""
    family_name: Text = ""

    @property
    def shown_name(self) -> str:
        """A platform may withhold names."""
        in_parts = quoted(f"{self.given_name} {self.family_name}")
        return self.name or in_parts or quoted(f"#{self.subject}")

    @property
    def role(self) -> Role | None:
        """Only a role in the course counts: one who teaches elsewhere may study here."""
        in_course = {
            role.removeprefix(_IN_COURSE).lstrip("#/").partition("#")[0] for role in self.roles
        }
        if _TEST_USER in self.roles:
            return "test_student"
        if in_course & _TEACHING:
            return "teacher"
        return "student" if "Learner" in in_course else None


class Context(Claims):
    id: Identifier
    title: Text = ""
    label: Text = ""


class ResourceLink(Claims):
    id: Identifier


class Lis(Claims):
    person_sourcedid: Text = ""


class Grading(Claims):
    scope: list[str] = []
    lineitem: OptionalAddress = None


class Roster(Claims):
    context_memberships_url: OptionalAddress = None


class DeepLinking(Claims):
    deep_link_return_url: Address
    accept_types: list[str]
    data: Any = None


# PHP writes an empty object as [].
_OrEmpty = BeforeValidator(lambda value: value or {})


class Launch(Person):
    subject: Identifier = Field(validation_alias="sub")
    roles: list[str] = Field(validation_alias=LTI + "roles")
    nonce: str
    version: Literal["1.3.0"] = Field(validation_alias=LTI + "version")
    message_type: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"] = Field(
        validation_alias=LTI + "message_type"
    )
    deployment_id: Identifier = Field(validation_alias=LTI + "deployment_id")
    context: Context | None = Field(None, validation_alias=LTI + "context")
    resource_link: ResourceLink | None = Field(None, validation_alias=LTI + "resource_link")
    custom: Annotated[dict[str, Any], _OrEmpty] = Field({}, validation_alias=LTI + "custom")
    lis: Annotated[Lis, _OrEmpty] = Field(Lis(), validation_alias=LTI + "lis")
    grading: Annotated[Grading, _OrEmpty] = Field(
        Grading(), validation_alias="https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
    )
    roster: Annotated[Roster, _OrEmpty] = Field(
        Roster(), validation_alias="https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
    )
    deep_linking: DeepLinking | None = Field(
        None, validation_alias=DEEP_LINKING + "deep_linking_settings"
    )

    @property
    def line_item_url(self) -> str | None:
        return self.grading.lineitem if SCORE_SCOPE in self.grading.scope else None
