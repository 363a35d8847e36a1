"""Redraw the README's gallery and screenshot: python -m scripts.update_images"""

import io

from PIL import Image, ImageOps
from playwright.sync_api import Browser

from numviz.cli import main
from tests.support import IS_DRAWN, ROOT, chromium, running_app

IMAGES = ROOT / "docs" / "images"
HEIGHT, GAP = 768, 24


def screenshot(browser: Browser, address: str, width: int, is_phone: bool) -> Image.Image:
    page = browser.new_page(viewport={"width": width, "height": HEIGHT}, has_touch=is_phone)
    page.goto(address)
    page.wait_for_function(IS_DRAWN)
    return ImageOps.expand(Image.open(io.BytesIO(page.screenshot())), 1, "#bbb")


main(["figures", f"--out={IMAGES}", "--only=1,2,3,4,5,6,7,8,9,10", "--dpi=90", "--force"])
(IMAGES / ".numviz-checksums").unlink()
with running_app() as app, chromium() as browser:
    laptop = screenshot(browser, app.url + "playground", 1366, is_phone=False)
    phone = screenshot(browser, app.url, 390, is_phone=True)
both = Image.new("RGBA", (laptop.width + GAP + phone.width, laptop.height))
both.paste(laptop)
both.paste(phone, (laptop.width + GAP, 0))
both.save(IMAGES / "app.png", optimize=True)
