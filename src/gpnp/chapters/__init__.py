"""The book as a folder of notebooks for JupyterLab: what `gpnp notebooks DIR` writes."""
