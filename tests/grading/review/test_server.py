from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.grading.recording import ESSAY, make_result, read_table, record_class, replace_detail
from tests.grading.reporting.test_reports import make_failed_result
from tests.grading.review.server_process import (
    press_keys,
    send_request,
    start_review,
    wait_until_idle,
)

pytestmark = pytest.mark.kernel

EXPLAIN = {"level": "sums", "exercise": "explain"}


def record_essays(directory, count):
    results = [make_result(f"s{index:02}", level=ESSAY) for index in range(1, count + 1)]
    record_class(directory, *results, levels=[ESSAY])


def save_score(server, student, score):
    answer = server.call("get_answer", student=student, **EXPLAIN)
    review = answer["review"] | {"basis": answer["basis"], "score": score}
    server.call("save_review", student=student, **EXPLAIN, **review)


def test_two_reviewers_and_a_kill_lose_no_score_and_the_token_is_required(tmp_path):
    record_essays(tmp_path, 40)
    with start_review(tmp_path) as first, start_review(tmp_path) as second:
        origin = first.url.partition("/?")[0]
        assert origin.startswith("http://127.0.0.1:")
        other_token = second.url.partition("?")[2]
        for path, body in (("/", None), ("/api/list_queue", b"{}"), ("/api/add_item", b"{}")):
            for query in ("", "token=", other_token):
                with pytest.raises(HTTPError, match="403") as refusal:
                    send_request(f"{origin}{path}?{query}", body)
                refusal.value.close()
        with pytest.raises(HTTPError, match="400") as refusal:
            save_score(first, 1, float("nan"))
        refusal.value.close()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: save_score((first, second)[n % 2], n, n % 4), range(1, 41)))
    # Leaving the block sent SIGKILL to both.
    with start_review(tmp_path) as third:
        assert "40 graded." in third.stop()
    scores = [row["score"] for row in read_table(tmp_path / "grades.csv")]
    assert scores == [str(5 + n % 4) for n in range(1, 41)]


def test_scoring_by_keyboard(tmp_path, page):
    record_essays(tmp_path, 7)
    with start_review(tmp_path) as server:
        page.goto(server.url)
        wait_until_idle(page)
        press_keys(page, "1", "f", "0", "Shift+Digit1", "2")
        expect(page.locator(".title bdi")).to_have_text("s05")

        save_score(server, 5, 0.5)  # by another reviewer
        press_keys(page, "f")
        expect(page.get_by_role("alert")).to_contain_text("Another reviewer")
        press_keys(page, "Enter", "c")
        page.keyboard.type("f0 is 1 typo")
        press_keys(page, "Escape", "p", "1", ".", "5", "Enter")
        expect(page.locator("#progress")).to_have_text("7 of 7 · 1 left to score")

        page.get_by_label("Edit Names the endless loop").click()
        press_keys(page, "1", "Enter", "h")
        expect(page.locator("body")).not_to_contain_text("s0")
        press_keys(page, "s", "k")
        expect(page.locator("[aria-current=true] bdi")).to_have_text("Student 7: negate")
        press_keys(page, "]", "p", "6", "Enter")
        expect(page.locator("#reports")).to_have_text("The reports are up to date.", timeout=60_000)
        scores = [row["score"] for row in read_table(tmp_path / "grades.csv")]
        assert scores == ["6", "8", "5", "7", "5.5", "6.5", "6"]
        assert "f0 is 1 typo" in (tmp_path / "feedback/s06.html").read_text("utf-8")

        page.get_by_role("button", name="reopen").click()
        expect(page.locator(".title .status")).to_have_text("needs review")
        page.get_by_label("What to review").select_option("2")
        page.get_by_label("Edit Names the cost").click()
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Delete this item").click()
        expect(page.locator("#items li")).to_have_count(1)
        wait_until_idle(page)

        server.process.kill()
        press_keys(page, "[")
        expect(page.get_by_role("alert")).to_contain_text("The server has stopped")


def test_no_script_of_a_student_runs_and_the_page_is_accessible(tmp_path, page):
    script = "console.error('ran')"
    markup = f'<script>{script}</script><img src="/x" onerror="{script}">'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{script}"/>'
    essay = f"**Bold** {markup} [link](javascript:{script}) ![image](/x)"
    outputs = ({"image/svg+xml": svg}, {"text/html": markup, "text/plain": markup})
    results = [
        replace_detail(
            make_failed_result(name, level=ESSAY, essay=essay, answer=markup), 2, outputs=outputs
        )
        for name in (markup, "bo", "cy")
    ]
    record_class(tmp_path, *results, levels=[ESSAY])
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def check_accessibility():
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            findings = Axe().run(page, options={"iframes": False}).response["violations"]
            assert [f for f in findings if f["impact"] in ("serious", "critical")] == []

    with start_review(tmp_path) as server:
        page.goto(server.url)
        expect(page.locator(".answer strong")).to_have_text("Bold")
        expect(page.locator(".answer p")).to_contain_text("<script>")
        assert (
            page.locator(".answer img").evaluate("image => image.decode().then(() => image.width)")
            == 9
        )
        assert page.locator(".answer a, .answer script, .answer svg").count() == 0
        check_accessibility()

        press_keys(page, "[", "[", "g")
        expect(page.locator("#entries bdi")).to_have_text([f"3 like {markup}"])
        page.frame_locator("iframe").get_by_role("slider").wait_for()
        check_accessibility()
        press_keys(page, "p", "2", "Enter", "g")
        expect(page.locator("#entries .points")).to_have_text(["2 / 4"] * 3)
        page.get_by_label("What to review").select_option("queue")
        expect(page.locator(".warning")).to_have_text("A person has yet to score explain.")
        check_accessibility()
    assert messages == []
    assert [url for url in requests if "/x" in url and not url.startswith("data:")] == []
