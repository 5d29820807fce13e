"""Writing, uploading and exporting questions."""
