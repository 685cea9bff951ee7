import type {Json, Prompt} from './trace.ts';

// Repeated slices could otherwise double a prompt's length at each level.
const MAX_MESSAGES = 100_000;

/** Returns the messages of a prompt, or null if the size limit omitted it. */
export function decodePrompt(prompts: Prompt[], index: number): Json[] | null {
  const chain: Prompt[] = [];
  let previousIndex = Infinity;
  for (let current = index; current < previousIndex;) {
    const prompt = prompts[current];
    if (!prompt) return null;
    chain.push(prompt);
    previousIndex = current;
    current = prompt.base ?? current;
  }
  return chain.reduceRight<Json[]>((base, {parts}) => {
    const messages: Json[] = [];
    for (const part of parts) {
      if (messages.length > MAX_MESSAGES) break;
      for (const message of Array.isArray(part) ? base.slice(part[0], part[1]) : [part])
        messages.push(message);
    }
    return messages;
  }, []);
}
