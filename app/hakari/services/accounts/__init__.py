"""Teachers and admins, and how they show who they are."""
