from contextlib import closing
from dataclasses import replace

import pytest

from tests.grading.recording import (
    ESSAY,
    EXPLAIN,
    get_scores,
    make_result,
    read_table,
    record_class,
    write_overrides,
)
from tutor._core.errors import TutorError
from tutor.grading.records.review_store import ReviewConflictError
from tutor.grading.reporting.reports import update_reports
from tutor.grading.review.service import ReviewService

SHEET = "Student,ID,Section,Lab (1)\nPoints Possible,,,8\nada,1,A,\nbo,2,A,\ncy,3,A,\n"
LOOP_ITEM, COST_ITEM = 1, 2


def make_essay(name, double=4, **fields):
    key = f"canvas:{['ada', 'bo', 'cy'].index(name) + 1}"
    return make_result(name, double, key=key, level=ESSAY, late=False, **fields)


@pytest.fixture
def service(tmp_path):
    results = [make_essay(name, 1) for name in ("ada", "bo", "cy")]
    record_class(tmp_path, *results, levels=[ESSAY], sheet=SHEET)
    with closing(ReviewService(tmp_path)) as service:
        service.refresh()
        yield service


def save_review(service, student, exercise="explain", **changes):
    answer = service.get_answer(student, "sums", exercise)
    review = answer["review"] | {"basis": answer["basis"]} | changes
    return service.save_review(student, "sums", exercise, **review)


def list_scores(service, exercise="explain"):
    return [entry["score"] for entry in service.list_answers("sums", exercise)]


def test_changing_an_items_points_rescores_everyone_who_has_it(service, tmp_path):
    save_review(service, 1, item_ids=[LOOP_ITEM, COST_ITEM])
    save_review(service, 2, item_ids=[LOOP_ITEM], comment="And the cost?")
    assert list_scores(service) == [3, 2, None]
    item = service.get_answer(1, "sums", "explain")["items"][0]
    service.update_item(item, "Names the loop", 1.5)
    with pytest.raises(ReviewConflictError):
        service.update_item(item, "Another reviewer's edit", 1)
    # Grading again keeps both the scores and the edited item.
    graded_class = record_class(tmp_path, make_essay("ada", 4), levels=[ESSAY])
    assert [row["Lab (1)"] for row in read_table(graded_class.gradebook)] == ["8", "7.5", "3.5"]
    page = (tmp_path / "feedback/bo.html").read_text("utf-8")
    assert "Names the loop (+1.5)" in page and "And the cost?" in page


def test_the_authors_change_of_a_rubric_item_applies(service, tmp_path):
    save_review(service, 1, item_ids=[COST_ITEM])
    explain = replace(EXPLAIN, rubric=(("Names the cost", 0.5), ("Gives an example", 1)))
    record_class(tmp_path, levels=[replace(ESSAY, exercises=(*ESSAY.exercises[:2], explain))])
    assert list_scores(service) == [0.5, None, None]
    assert len(service.get_answer(1, "sums", "explain")["items"]) == 3


def test_a_comment_or_a_deduction_alone_does_not_score_a_written_answer(service):
    service.add_item("sums", "explain", "Unclear", -1)
    save_review(service, 1, comment="Hmm.")
    save_review(service, 2, item_ids=[3])
    save_review(service, 3, item_ids=[3], score=3)
    assert list_scores(service) == [None, None, 2]


def test_a_changed_answer_is_queued_again_with_its_old_score(service, tmp_path):
    save_review(service, 1, score=3)
    graded_class = record_class(tmp_path, make_essay("ada", 1, essay="New."), levels=[ESSAY])
    assert get_scores(graded_class)["ada"] == (5, "needs review")
    assert service.list_answers("sums", "explain")[0]["is_pending"]
    save_review(service, 1)
    assert get_scores(update_reports(tmp_path))["ada"] == (5, "graded")


def test_one_review_serves_a_group_but_not_a_member_with_their_own(service, tmp_path):
    save_review(service, 3, "double", score=0)
    for score in (2, 3):
        save_review(service, 1, "double", score=score, group="scores 1")
        assert list_scores(service, "double") == [score, score, 0]


def test_the_second_of_two_reviewers_of_one_answer_is_told(service):
    save_review(service, 1, score=3)
    with pytest.raises(ReviewConflictError, match="not saved"):
        save_review(service, 1, score=0, version=0)
    assert list_scores(service)[0] == 3


def test_a_line_in_overrides_takes_precedence(service, tmp_path):
    save_review(service, 1, score=3)
    write_overrides(tmp_path, "ada,,explain,1")
    assert service.refresh()
    assert list_scores(service)[0] == 1
    assert "overrides.csv, line 2" in service.get_answer(1, "sums", "explain")["warnings"][0]
    assert get_scores(update_reports(tmp_path))["ada"] == (3, "graded")


def test_a_result_is_confirmed_or_changed_until_it_changes_again(service, tmp_path):
    doubt = {"status": "needs review", "review_reason": "It may be the sandbox."}
    record_class(
        tmp_path, make_essay("ada", 1, **doubt), make_essay("bo", 1, **doubt), levels=[ESSAY]
    )

    def confirm_result(student, score=None):
        result = service.get_result(student, "sums")
        assert "It may be the sandbox." in result["reason"]
        service.confirm_result(student, "sums", result["basis"], result["reasons"], score)

    with pytest.raises(TutorError, match="no score to confirm"):
        confirm_result(1)
    with pytest.raises(TutorError, match="from 0 to 8"):
        confirm_result(2, 9)
    save_review(service, 1, score=3)
    confirm_result(1)
    confirm_result(2, 7)
    assert [entry["is_pending"] for entry in service.list_queue()] == [False, False, True]
    gradebook = update_reports(tmp_path).gradebook
    assert [row["Lab (1)"] for row in read_table(gradebook)] == ["8", "5", "7"]

    record_class(tmp_path, make_essay("ada", 0, **doubt), make_essay("bo", 4), levels=[ESSAY])
    assert [entry["is_pending"] for entry in service.list_queue()] == [True] * 3


def test_a_total_that_was_set_by_mistake_can_be_reopened(service, tmp_path):
    result = service.get_result(1, "sums")
    service.confirm_result(1, "sums", result["basis"], result["reasons"], 0.8)
    save_review(service, 1, score=3)
    assert "does not count" in service.get_answer(1, "sums", "explain")["warnings"][0]
    service.reopen_result(1, "sums")
    assert get_scores(update_reports(tmp_path))["ada"] == (5, "graded")


def test_a_deleted_item_leaves_every_answer_and_does_not_return(service, tmp_path):
    save_review(service, 1, item_ids=[LOOP_ITEM, COST_ITEM])
    save_review(service, 2, item_ids=[COST_ITEM])
    assert service.delete_item("sums", "explain", COST_ITEM, use_count=0) == 2
    assert list_scores(service) == [3, 1, None]
    service.delete_item("sums", "explain", COST_ITEM, use_count=2)
    record_class(tmp_path, levels=[ESSAY])
    assert list_scores(service) == [2, None, None]
    assert len(service.get_answer(1, "sums", "explain")["items"]) == 1


def test_a_directory_with_no_results_is_refused_unchanged(tmp_path):
    with pytest.raises(TutorError, match="Run `tutor grade`"):
        ReviewService(tmp_path)
    assert list(tmp_path.iterdir()) == []
