"""Question files: spreadsheets, JSON, GIFT, Aiken, Moodle XML and QTI."""
