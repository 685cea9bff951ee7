// The methods of service.py.

/** One line of the list: an answer or, if `exercise` is empty, a level's result. */
export interface Entry {
  student: number;
  name: string;
  level: string;
  exercise: string;
  status: string;
  score: number | null;
  max_score: number;
  is_pending: boolean;
  group: string;
}

export interface Exercise {
  level: string;
  level_title: string;
  exercise: string;
  title: string;
  is_written: boolean;
  has_unscored: boolean;
}

export interface Item {
  id: number;
  description: string;
  points: number;
}

export interface Review {
  score: number | null;
  item_ids: number[];
  comment: string;
  basis: string;
  version: number;
}

/** The server has escaped the student's text in each `_html` field. */
export interface Answer extends Entry {
  title: string;
  basis: string;
  review: Review;
  items: Item[];
  warnings: string[];
  prompt_html: string;
  model_answer_html: string;
  answer_html: string;
  cases: {name: string; passed: boolean; message_html: string}[];
  run_case: string;
  run_html: string;
}

export interface Result extends Entry {
  reason: string;
  reasons: string[];
  is_confirmed: boolean;
  note: string;
  basis: string;
  answers: Entry[];
}

type ResultId = Pick<Entry, 'student' | 'level'>;
type ExerciseId = Pick<Entry, 'level' | 'exercise'>;
type ItemContent = Omit<Item, 'id'>;
type NoParameters = Record<string, never>;

interface Methods {
  list_exercises: [NoParameters, Exercise[]];
  list_answers: [ExerciseId, Entry[]];
  list_all_answers: [NoParameters, Entry[]];
  list_queue: [NoParameters, Entry[]];
  get_answer: [ResultId & ExerciseId, Answer];
  get_result: [ResultId, Result];
  get_player_script: [NoParameters, string];
  get_report_status: [NoParameters, {is_updating: boolean; error: string}];
  save_review: [ResultId & ExerciseId & Review & {group: string}, Entry[]];
  add_item: [ExerciseId & ItemContent, null];
  update_item: [{expected: Item} & ItemContent, null];
  delete_item: [ExerciseId & {item_id: number; use_count: number}, number];
  reopen_result: [ResultId, null];
  confirm_result: [ResultId & {basis: string; reasons: string[]; score: number | null}, null];
}

export class ConflictError extends Error {}

export async function callMethod<Name extends keyof Methods>(
  name: Name,
  parameters: Methods[Name][0],
): Promise<Methods[Name][1]> {
  const request = {method: 'POST', body: JSON.stringify(parameters)};
  const response = await fetch(`/api/${name}${location.search}`, request).catch(() => {
    throw new Error('The server has stopped, so this was not saved. Run `tutor review` again.');
  });
  const {value, error} = await response.json().catch(() => ({error: response.statusText}));
  if (!response.ok) throw new (response.status === 409 ? ConflictError : Error)(error);
  return value;
}
