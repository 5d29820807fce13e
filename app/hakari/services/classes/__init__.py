"""Classes, their rosters and their examinees."""
