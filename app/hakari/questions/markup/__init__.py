"""An item's text as safe HTML: Markdown, HTML, maths and images."""
