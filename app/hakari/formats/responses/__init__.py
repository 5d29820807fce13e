"""Response files: who answered which item, and how."""
