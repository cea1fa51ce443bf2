"""The cart-pole lab: a page on which a student's own Python trains, under Pyodide.

`runtime` fetches Python for the browser, `site` lists the files of the page and `server` serves
them. `session` is the part that runs in the browser.
"""

from rlgrade_tools.lab.runtime import LabError, bundle_runtime

__all__ = ["LabError", "bundle_runtime"]
