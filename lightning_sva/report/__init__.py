"""Views of result tables: HTML, LaTeX and figures."""
