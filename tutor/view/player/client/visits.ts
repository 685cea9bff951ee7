// Totals and short descriptions of visits.

import {convertToText} from './messages.ts';
import {formatCount, formatDuration, formatNumber} from './numbers.ts';
import type {NestedRun, StoreOperation, Usage, Visit} from './trace.ts';

const MIN_SLOW_SECONDS = 0.05;

export function sumUsage(visits: Visit[]): Usage {
  const total = {callCount: 0, inputTokens: 0, outputTokens: 0, isPartial: false};
  for (const {usage} of visits) {
    if (!usage) continue;
    total.callCount += usage.callCount;
    total.inputTokens += usage.inputTokens;
    total.outputTokens += usage.outputTokens;
    total.isPartial ||= usage.isPartial;
  }
  return total;
}

export function sumDurations(visits: Visit[]): number {
  return visits.reduce((total, {duration = 0}) => total + duration, 0);
}

/** Whether the times are worth itemizing. In the first levels they are not. */
export function isSlow(visits: Visit[]): boolean {
  return sumDurations(visits) >= MIN_SLOW_SECONDS;
}

export function hasTokenCounts({inputTokens, outputTokens}: Usage): boolean {
  return inputTokens > 0 || outputTokens > 0;
}

export function formatTokens(usage: Usage): string {
  const {inputTokens, outputTokens, isPartial} = usage;
  if (isPartial && !hasTokenCounts(usage)) return 'tokens unknown';
  const counts = `${formatCount(inputTokens, 'token')} in, ${formatNumber(outputTokens)} out`;
  return isPartial ? `at least ${counts}` : counts;
}

export function formatVisitDuration(visit: Visit, isRunning: boolean): string {
  const {duration, unknown, error, cached} = visit;
  if (cached) return 'cached';
  if (duration !== undefined) return formatDuration(duration);
  if (unknown?.includes('time')) return 'time unknown';
  return isRunning && error === undefined ? 'running' : 'stopped';
}

export function formatTotalDuration(visits: Visit[]): string {
  const timedCount = visits.filter((visit) => visit.duration !== undefined).length;
  const total = sumDurations(visits);
  if (timedCount === visits.length) return formatDuration(total);
  return total < 0.001 ? 'time unknown' : `at least ${formatDuration(total)}`;
}

export function formatTask({index, count}: {index: number; count: number}): string {
  return `${formatNumber(index + 1)} of ${formatNumber(count)}`;
}

export function formatStoreOperation({operation, namespace, key}: StoreOperation): string {
  const path = key === undefined ? namespace : [...namespace, key];
  return `Store ${operation}: ${path.map(convertToText).join('/')}`;
}

export function getCallerName(visit: Visit, run: NestedRun): string | undefined {
  return visit.toolCalls?.[run.toolCall ?? -1]?.name;
}

/** One label for each thing that a visit did besides changing the state. */
export function listActivities(visit: Visit): string[] {
  const {retries, modelCalls = [], toolCalls = [], storeOperations = [], runs = [], send} = visit;
  const task = send && send.count > 1 ? ` (task ${formatTask(send)})` : '';
  return [
    ...(retries ? [formatCount(retries.length, 'failed attempt')] : []),
    ...modelCalls.map(({error, usage}) => {
      if (error !== undefined) return 'Prompt: the call failed';
      return hasTokenCounts(usage) ? `Prompt: ${formatTokens(usage)}` : 'Prompt';
    }),
    ...toolCalls.map(({summary, error}, index) => {
      const failure = error === undefined ? '' : ' failed';
      const hasRun = runs.some((run) => run.toolCall === index);
      return `Tool: ${summary}${failure}${hasRun ? ', with an inner run' : ''}`;
    }),
    ...storeOperations.map(formatStoreOperation),
    ...runs.filter((run) => run.toolCall === undefined).map(() => 'Inner run'),
  ].map((label) => label + task);
}
