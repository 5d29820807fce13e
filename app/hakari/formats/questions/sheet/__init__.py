"""Questions in a spreadsheet, a row each."""
