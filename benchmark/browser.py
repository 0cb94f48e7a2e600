"""A signed-in page of the web app, in headless Chromium."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

# Two frames of a 60 Hz screen.
SMOOTH_SECONDS = 0.034


@contextmanager
def opened(path: str, script: str = "") -> Iterator[Page]:
    """`path` is under the Project, and `script` runs before each load."""
    link = subprocess.check_output(["pxlab", "studio", "--no-browser"], text=True).strip()
    with sync_playwright() as playwright:
        program = os.environ.get("PXLAB_TEST_CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        if script:
            page.add_init_script(script)
        page.goto(link.replace("/flows#", f"/{path}#"))
        yield page
