// The state of the review page, and every action on it.

import {createElement, findElement, setContent} from '../../../view/player/client/dom.ts';
import {
  type Answer,
  ConflictError,
  callMethod,
  type Entry,
  type Exercise,
  type Item,
  type Result,
  type Review,
} from './api.ts';
import {EntryList, identifyEntry} from './entry_list.ts';
import {
  createAnswer,
  createEntry,
  createHeading,
  createItem,
  createResult,
  createWarnings,
} from './views.ts';

const ENTRIES_BEFORE = 6;
const ENTRIES_SHOWN = 18;
const POLL_INTERVAL = 1000; // milliseconds

export const getElement = <E extends HTMLElement = HTMLInputElement>(id: string) =>
  findElement<E>(document, `#${id}`);

export class ReviewPage {
  pendingActionCount = 0;
  #exercises: Exercise[] = [];
  #list = new EntryList();
  #shown: Answer | Result | undefined;
  #editedItem: Item | undefined;
  #playerScript = '';
  #lastAction = Promise.resolve();
  #errorCount = 0;
  #pollTimer = 0;
  #heading = createElement('div');
  #body = createElement('div');

  get answer(): Answer | undefined {
    return this.#shown && 'review' in this.#shown ? this.#shown : undefined;
  }

  get hasUnsavedComment(): boolean {
    return !!this.answer && getElement('comment').value.trim() !== this.answer.review.comment;
  }

  /** Runs actions in order. One that fails shows its error, and cancels those behind it. */
  enqueue(action: () => Promise<void> | void): void {
    const errorCount = this.#errorCount;
    this.pendingActionCount++;
    document.body.ariaBusy = 'true';
    this.#lastAction = this.#lastAction
      .then(() => (errorCount === this.#errorCount ? action() : undefined))
      .catch((error) => this.#showError(error))
      .finally(() => {
        document.body.ariaBusy = `${--this.pendingActionCount > 0}`;
      });
  }

  /** Like `enqueue`, but a change is dropped unless what it was made on is still shown. */
  enqueueChange(change: () => Promise<void>): void {
    const id = this.#shown && identifyEntry(this.#shown);
    this.enqueue(() => (this.#shown && identifyEntry(this.#shown) === id ? change() : undefined));
  }

  async start(): Promise<void> {
    setContent(getElement('content'), this.#heading, this.#body);
    this.#exercises = await callMethod('list_exercises', {});
    const options = this.#exercises.map(
      (e, i) => new Option(`${e.level_title}: ${e.title}`, `${i}`),
    );
    const view = getElement<HTMLSelectElement>('view');
    view.append(
      ...options,
      new Option('Student by student', 'all'),
      new Option('Needs review', 'queue'),
    );
    view.value = options.length ? `${this.#findFirstView()}` : 'queue';
    await this.loadView();
    this.#pollReports();
  }

  async loadView(view = getElement('view').value, selected?: Entry): Promise<void> {
    await this.saveComment();
    getElement('view').value = view;
    const chosen = this.#exercises[Number(view)];
    this.#list.load(
      chosen
        ? await callMethod('list_answers', {level: chosen.level, exercise: chosen.exercise})
        : await callMethod(view === 'all' ? 'list_all_answers' : 'list_queue', {}),
    );
    getElement('group').disabled = !chosen || chosen.is_written;
    await this.arrangeList(selected);
  }

  async arrangeList(selected = this.#list.current): Promise<void> {
    await this.saveComment();
    const {checked, disabled} = getElement('group');
    const query = getElement('find').value.trim().toLowerCase();
    const isIncluded = (entry: Entry) => this.#getName(entry).toLowerCase().includes(query);
    this.#list.arrange(checked && !disabled, isIncluded, selected);
    await this.#showCurrent();
  }

  async moveBy(offset: number): Promise<void> {
    await this.#moveTo(this.#list.index + offset);
  }

  /** Moves to the next entry that needs a person, or else to the next one. */
  async advance(): Promise<void> {
    await this.saveComment();
    if (getElement('view').value === 'all' || this.#list.findNextPending() < 0) {
      return this.moveBy(1);
    }
    // Another reviewer may have scored an entry since the list was loaded.
    do await this.#moveTo(this.#list.findNextPending());
    while (!this.#shown?.is_pending && this.#list.findNextPending() >= 0);
  }

  async saveComment(): Promise<void> {
    // A comment alone does not confirm an outdated score.
    const basis = this.answer?.is_pending && this.answer.review.basis;
    if (this.hasUnsavedComment) await this.#saveReview(basis ? {basis} : {});
  }

  /** Enter: keeps an outdated score, and moves on. */
  async keepScore(): Promise<void> {
    if (this.answer?.is_pending && this.answer.score !== null) await this.#saveReview({});
    await this.advance();
  }

  /** Gives the score, in place of the items that have points. */
  async giveScore(fraction: 0 | 1): Promise<void> {
    if (!this.answer) return;
    const item_ids = this.#getGivenItems().flatMap((item) => (item.points ? [] : item.id));
    await this.#saveReview({score: fraction * this.answer.max_score, item_ids});
    await this.advance();
  }

  /** Makes the total `score` and keeps the items. With null, the manual score is removed. */
  async setScore(score: number | null): Promise<void> {
    const itemPoints = this.#getGivenItems().reduce((sum, item) => sum + item.points, 0);
    await this.#saveReview({score: score === null ? null : score - itemPoints});
  }

  async toggleItem(index: number, shouldAdvance: boolean): Promise<void> {
    const item = this.answer?.items[index];
    if (!this.answer || !item) return;
    const given = this.answer.review.item_ids;
    const isRemoved = given.includes(item.id) && !shouldAdvance;
    await this.#saveReview({
      item_ids: isRemoved ? given.filter((id) => id !== item.id) : [...given, item.id],
    });
    if (shouldAdvance && !this.answer.is_pending) await this.advance();
  }

  async saveItem(description: string, points: number): Promise<void> {
    if (!this.answer) return;
    const {level, exercise} = this.answer;
    const expected = this.#editedItem;
    await this.saveComment();
    if (expected) await callMethod('update_item', {expected, description, points});
    else await callMethod('add_item', {level, exercise, description, points});
    this.editItem(undefined);
    this.#pollReports();
    await this.loadView(undefined, this.#list.current);
  }

  async deleteItem(): Promise<void> {
    if (!this.answer || !this.#editedItem) return;
    const {level, exercise} = this.answer;
    const {id: item_id, description} = this.#editedItem;
    await this.saveComment();
    let use_count = 0;
    for (;;) {
      const count = await callMethod('delete_item', {level, exercise, item_id, use_count});
      if (count === use_count) break;
      use_count = count;
      const answers = count === 1 ? '1 answer' : `${count} answers`;
      if (!confirm(`Delete “${description}”, and take it and its points from ${answers}?`)) return;
    }
    this.#pollReports();
    await this.loadView(undefined, this.#list.current);
  }

  editItem(item: Item | undefined): void {
    this.#editedItem = item;
    getElement('item-description').value = item?.description ?? '';
    getElement('item-points').value = `${item?.points ?? ''}`;
    getElement('item-submit').textContent = item ? 'Save' : 'Add';
    getElement('item-actions').hidden = !item;
    if (item) getElement('item-points').select();
    if (item) getElement('item-points').focus();
  }

  async confirmResult(score: number | null): Promise<void> {
    if (!this.#shown?.is_pending || !('reasons' in this.#shown)) return;
    const {student, level, basis, reasons} = this.#shown;
    await callMethod('confirm_result', {student, level, basis, reasons, score});
    this.#pollReports();
    await this.#showCurrent();
    await this.advance();
  }

  async reopenResult(): Promise<void> {
    if (!this.#shown || !('reasons' in this.#shown)) return;
    await callMethod('reopen_result', {student: this.#shown.student, level: this.#shown.level});
    this.#pollReports();
    await this.#showCurrent();
  }

  async showStudent(): Promise<void> {
    const shown = this.#shown;
    await this.loadView('all', shown && 'answers' in shown ? shown.answers[0] : shown);
  }

  /** The first exercise with an unscored answer, or else the first written one. */
  #findFirstView(): number {
    const unscored = this.#exercises.findIndex((exercise) => exercise.has_unscored);
    const written = this.#exercises.findIndex((exercise) => exercise.is_written);
    return unscored >= 0 ? unscored : Math.max(written, 0);
  }

  async #moveTo(index: number): Promise<void> {
    await this.saveComment();
    if (!this.#list.visible[index]) return;
    const previousIndex = this.#list.index;
    this.#list.index = index;
    await this.#showCurrent().catch((error) => {
      this.#list.index = previousIndex;
      throw error;
    });
  }

  async #saveReview(change: Partial<Review>): Promise<void> {
    if (!this.answer) return;
    const {student, level, exercise, review, basis} = this.answer;
    const group = this.#list.getGroupSize(this.answer) ? this.answer.group : '';
    const comment = getElement('comment').value;
    const id = {student, level, exercise};
    const members = await callMethod('save_review', {
      ...id,
      ...review,
      basis,
      comment,
      group,
      ...change,
    });
    for (const member of members) this.#list.update(member);
    this.#pollReports();
    const saved = await callMethod('get_answer', id);
    if (saved.basis === basis) this.#showScore(saved);
    else await this.#showCurrent(); // it was graded again in the meantime
  }

  async #showCurrent(): Promise<void> {
    const entry = this.#list.current;
    if (entry?.exercise) {
      const {student, level, exercise} = entry;
      const answer = await callMethod('get_answer', {student, level, exercise});
      if (answer.run_html) this.#playerScript ||= await callMethod('get_player_script', {});
      setContent(this.#body, createAnswer(answer, this.#playerScript));
      getElement('comment').value = answer.review.comment;
      getElement('score').value = `${answer.score ?? ''}`;
      if (this.#editedItem) this.editItem(undefined);
      this.#showScore(answer);
    } else if (entry) {
      const result = await callMethod('get_result', {student: entry.student, level: entry.level});
      const openAnswer = (answer: Entry) => this.enqueue(() => this.loadView('all', answer));
      setContent(this.#body, createResult(result, openAnswer));
      getElement('total').value = '';
      this.#showScore(result);
    } else {
      setContent(this.#body, createElement('p.card', 'There is nothing to review in this view.'));
      this.#showScore(undefined);
    }
    getElement('main').scrollTop = 0;
  }

  #showScore(shown: Answer | Result | undefined): void {
    this.#shown = shown;
    getElement('error').textContent = '';
    getElement('answer-tools').hidden = !this.answer;
    getElement('result-tools').hidden = !shown || !!this.answer || !shown.is_pending;
    getElement('reopen').hidden = !(shown && 'reasons' in shown && shown.is_confirmed);
    if (shown) this.#list.update(shown);
    this.#showList();
    if (!shown) return void setContent(this.#heading);
    const subject = 'review' in shown ? shown.title : shown.level;
    const warnings = 'review' in shown ? shown.warnings : [shown.reason];
    const groupSize = this.#list.getGroupSize(shown);
    const groupNote =
      groupSize > 1
        ? `What you give here goes to all ${groupSize} answers that behave like this one, except those with a review of their own.`
        : '';
    setContent(
      this.#heading,
      createHeading(shown, this.#getName(shown), subject),
      createWarnings([...warnings, groupNote]),
    );
    if ('review' in shown) this.#showTools(shown);
  }

  #showTools(answer: Answer): void {
    const field = getElement('score');
    field.max = `${answer.max_score}`;
    if (field !== document.activeElement) field.value = `${answer.score ?? ''}`;
    getElement('max-score').textContent = `of ${answer.max_score}`;
    const items = answer.items.map((item, index) =>
      createItem(
        item,
        index,
        answer.review.item_ids.includes(item.id),
        () => this.enqueueChange(() => this.toggleItem(index, false)),
        () => this.editItem(item),
      ),
    );
    setContent(getElement('items'), items);
  }

  #showList(): void {
    const {visible, index} = this.#list;
    const start = Math.max(0, Math.min(index - ENTRIES_BEFORE, visible.length - ENTRIES_SHOWN));
    const entries = visible.slice(start, start + ENTRIES_SHOWN).map((entry, offset) => {
      const groupSize = this.#list.getGroupSize(entry);
      let label = (groupSize > 1 ? `${groupSize} like ` : '') + this.#getName(entry);
      if (getElement('view').value === 'all') label += `: ${entry.exercise}`;
      const onClick = () => this.enqueue(() => this.#moveTo(start + offset));
      return createEntry(entry, label, start + offset === index, onClick);
    });
    setContent(getElement('entries'), entries);
    const pendingCount = visible.filter((entry) => entry.is_pending).length;
    const position = `${Math.min(index + 1, visible.length)} of ${visible.length}`;
    const task = getElement('view').value === 'queue' ? 'decide' : 'score';
    getElement('progress').textContent = `${position} · ${pendingCount || 'none'} left to ${task}`;
  }

  async #showError(error: Error): Promise<void> {
    let message = error.message;
    if (error instanceof ConflictError) {
      if (this.hasUnsavedComment) message += ` Your comment was: ${getElement('comment').value}`;
      await this.#showCurrent().catch(() => {});
    }
    getElement('error').textContent = message;
    this.#errorCount++;
  }

  #pollReports(): void {
    const status = getElement('reports');
    status.textContent = 'All changes are saved. Updating the reports…';
    clearTimeout(this.#pollTimer);
    const timer = window.setTimeout(async () => {
      const {is_updating, error} = await callMethod('get_report_status', {}).catch(() => ({
        is_updating: false,
        error: 'The server has stopped.',
      }));
      if (timer !== this.#pollTimer) return; // there has been another change
      if (is_updating) this.#pollReports();
      else status.textContent = error || 'The reports are up to date.';
    }, POLL_INTERVAL);
    this.#pollTimer = timer;
  }

  #getGivenItems(): Item[] {
    return (
      this.answer?.items.filter((item) => this.answer?.review.item_ids.includes(item.id)) ?? []
    );
  }

  #getName(entry: Entry): string {
    return getElement('hide').checked ? `Student ${entry.student}` : entry.name;
  }
}
