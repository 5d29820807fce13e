"""Takes the pictures in docs/images from `hakari demo`: python -m tools.screenshots"""

import shutil
import subprocess
import sys
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from hakari.cli.demo import USER
from tests.support.browser import follow, go, press

IMAGES = Path(__file__).parents[1] / "docs" / "images"
ABSENTEE = "Student 39"
SIDE_BY_SIDE = """
<body style="margin: 0; padding: 28px; display: flex; gap: 28px; background: #dfe6f5">
<img src="data:image/png;base64,{}" height="680"
  style="border: 8px solid #1a2130; border-radius: 28px">
<img src="data:image/png;base64,{}" height="694"
  style="border: 1px solid #b9c3d8; border-radius: 12px">
"""


@contextmanager
def demo() -> Iterator[tuple[str, str]]:
    """Its address and its password."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "hakari.cli", "demo", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                _, password, address = (process.stdout.readline().split()[-1] for _ in range(3))
                yield address, password
            finally:
                process.terminate()


def save(name: str, png: bytes) -> None:
    few_colours = Image.open(BytesIO(png)).convert("RGB").quantize(256)
    few_colours.save(IMAGES / f"{name}.png", optimize=True)


def new_page(browser: Browser, width: int, height: int, scale: float = 1) -> Page:
    return browser.new_page(
        viewport={"width": width, "height": height}, device_scale_factor=scale, locale="en"
    )


def teachers_pages(page: Page) -> bytes:
    """Saves the guide's pictures, and gives that of the gradebook."""
    follow(page, "Maths (simulated answers)")
    go(page.get_by_role("link", name="Flagged"))
    go(page.get_by_role("row", name="Check the key").get_by_role("link"))
    save("flagged-question", page.screenshot())

    go(page.get_by_role("link", name="Make option"))
    press(page, "Correct the key and mark again")

    for link in ("Classes", "Simulated class"):
        follow(page, link)
    save("gradebook", gradebook := page.screenshot())
    follow(page, "Student 12")
    save("student", page.locator(".report").screenshot())

    for link in ("Simulated class", "Make a test"):
        follow(page, link)
    save("new-test", page.locator("form.settings").screenshot())

    for link in ("Tests", "Exit test (simulated)", "What to teach"):
        follow(page, link)
    save("figures", page.locator(".columns").first.screenshot())
    follow(page, "Results")
    save("results", page.screenshot())
    return gradebook


def question_on_a_phone(teacher: Page, phone: Page) -> bytes:
    follow(teacher, "Overview")
    follow(teacher, "Print the access codes")
    slip = teacher.locator(".slip", has_text=ABSENTEE)
    phone.goto(slip.locator(".link").inner_text())
    phone.get_by_label("Your access code").fill(slip.locator(".code").inner_text())
    press(phone, "Continue")
    press(phone, "Start")
    while not (phone.locator(".stem math").count() and phone.get_by_role("radio").count()):
        press(phone, "I don't know")
    return phone.screenshot()


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    with demo() as (address, password), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        teacher = new_page(browser, 1100, 960)
        teacher.goto(address)
        follow(teacher, "Sign in")
        teacher.get_by_label("Name").fill(USER)
        teacher.get_by_label("Password").fill(password)
        press(teacher, "Sign in")
        gradebook = teachers_pages(teacher)
        question = question_on_a_phone(teacher, new_page(browser, 360, 720, scale=1.5))

        both = new_page(browser, 1238, 752, scale=1.385)
        pictures = (b64encode(one).decode() for one in (question, gradebook))
        both.set_content(SIDE_BY_SIDE.format(*pictures))
        save("hakari", both.screenshot())


if __name__ == "__main__":
    main()
