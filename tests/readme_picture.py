"""Draws the README's animation from level 3's own code, and the picture in docs/player.md."""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import tutor
from tests.view.pages import open_player
from tests.view.runs import find_order
from tutor.course.authoring.lesson import read_lesson
from tutor.course.catalog import Course

DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"


def save_level_animation():
    namespace = {"__name__": __name__}
    for cell in read_lesson(Course().get_level("loops")):
        if cell.cell_type == "code" and "help_desk" not in namespace:
            exec(cell.source, namespace)
    trace = tutor.record(namespace["help_desk"](), namespace["ticket"])
    tutor.save_svg(trace, DOCS_DIRECTORY / "level-3.svg")


def look_up_order(prompt):
    return None if prompt.messages[-1].role == "tool" else tutor.call("find_order", number=42)


def save_player_screenshot():
    model = tutor.SimulatedModel([look_up_order])
    agent = tutor.tool_agent(model, [find_order], instructions="Be brief.")
    trace = tutor.record(agent, tutor.Chat().say("Where is order 42?"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 900, "height": 700})
        root = open_player(page, trace, 1)
        root.locator('[data-name="model"]').click()
        root.screenshot(path=DOCS_DIRECTORY / "player.png")


if __name__ == "__main__":
    save_level_animation()
    save_player_screenshot()
