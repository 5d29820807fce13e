"""The quiz formats of learning systems: GIFT, Aiken, Moodle XML and QTI."""
