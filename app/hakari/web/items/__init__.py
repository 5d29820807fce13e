"""Writing, uploading and exporting questions."""

from hakari.web.items import api, api_files, editor, files, item

API = [api_files.router, api.router]
PAGES = [editor.router, item.router, files.router]
