"""Items with variables, of which each examinee gets a variant."""
