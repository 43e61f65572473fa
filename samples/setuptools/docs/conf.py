project = "tally"
extensions = ["sphinx.ext.autodoc"]
