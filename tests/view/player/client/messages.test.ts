import assert from 'node:assert/strict';
import {test} from 'node:test';
import {parseMessage} from '../../../../tutor/view/player/client/messages.ts';

test('LangChain and OpenAI messages parse to the same value', () => {
  const langChain = {
    $type: 'AIMessage',
    content: [{type: 'text', text: 'Hi'}],
    tool_calls: [{name: 'find', args: {id: 1}}],
  };
  const openAi = {
    role: 'assistant',
    content: 'Hi',
    tool_calls: [{function: {name: 'find', arguments: {id: 1}}}],
  };
  assert.deepEqual(parseMessage(langChain)?.toolCalls, [{name: 'find', arguments: {id: 1}}]);
  assert.deepEqual(parseMessage(langChain), parseMessage(openAi));
});

test('a value without both a role and content is not a message', () => {
  assert.equal(parseMessage({role: 'cook'}), null);
  assert.equal(parseMessage({$type: 'Document', content: 'text'}), null);
  assert.equal(parseMessage({$type: 'constructor', content: 'text'}), null);
});
