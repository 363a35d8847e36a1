"""Redraw the README's gallery and screenshot: python -m scripts.update_images"""

from numviz.cli import main
from tests.support import ROOT, LiveFigure, chromium, running_app

IMAGES = ROOT / "docs" / "images"

main(["figures", f"--out={IMAGES}", "--only=1,2,3,4,5,6,7,8,9,10", "--dpi=90"])
with running_app() as app, chromium() as browser:
    page = browser.new_page(viewport={"width": 1440, "height": 860})
    page.goto(app.url + "playground")
    LiveFigure(page, "playground")
    page.screenshot(path=IMAGES / "app.png")
