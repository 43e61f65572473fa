project = "tally"
extensions = ["sphinx.ext.autodoc"]
autodoc_use_type_comments = False  # The source is C.
