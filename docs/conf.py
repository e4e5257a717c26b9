import skutility

project = "skutility"
author = copyright = "the skutility developers"
release = skutility.__version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build"]
templates_path = ["_templates"]
html_theme = "furo"
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False
