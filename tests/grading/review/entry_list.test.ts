import assert from 'node:assert/strict';
import {test} from 'node:test';
import {EntryList} from '../../../tutor/grading/review/client/entry_list.ts';

function createList(groups: string[], pendingStudents: number[] = []): EntryList {
  const list = new EntryList();
  const shared = {name: '', level: 'sums', exercise: 'double', status: '', score: 0, max_score: 4};
  list.load(
    groups.map((group, student) => ({
      ...shared,
      student,
      group,
      is_pending: pendingStudents.includes(student),
    })),
  );
  return list;
}

test('a grouped list has one wrong answer for each behavior, the most common first', () => {
  const list = createList(['', 'rare', 'common', 'common']);
  list.arrange(true, () => true);
  assert.deepEqual(
    list.visible.map((entry) => [entry.student, list.getGroupSize(entry)]),
    [
      [2, 2],
      [1, 1],
    ],
  );
});

test('the list opens at the first pending entry, and the search for the next wraps around', () => {
  const list = createList(['', '', '', ''], [1, 3]);
  list.arrange(false, () => true);
  assert.deepEqual([list.index, list.findNextPending()], [1, 3]);
  list.index = 3;
  assert.equal(list.findNextPending(), 1);
});
