"""Pictures and the HTML page, and no science."""
