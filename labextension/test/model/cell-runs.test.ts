import { expect, test } from 'vitest';

import { Notebook } from '../notebook';

test.each([
  // The cells of Run All, the last news of them, and the cells that are then named.
  [['y = 2', 'crash()'], ['busy 0'], ['crash()', 'guess']],
  [
    ['f()', 'crash()'],
    ['busy 0', 'reply 0'],
    ['crash()', 'guess'],
  ],
  [['f()', 'crash()', 'g()'], ['busy 0'], ['f()', 'guess', 'crash()']],
  [['f()', 'crash()'], ['busy 0', 'idle 0', 'busy 1'], ['crash()']],
  [['f()'], ['busy 0', 'idle 0'], []],
])('the cell that lost its kernel, of %j after %j', (cells, news, named) => {
  const notebook = new Notebook();
  const runs = notebook.followRuns();
  cells.forEach((code, index) => {
    const header = { msg_type: 'execute_request', msg_id: `${index}` };
    notebook.hear('', { code }, { header, metadata: { cellId: `c${index}` } });
  });
  for (const [state, msg_id] of news.map(each => each.split(' '))) {
    const type = state === 'reply' ? 'execute_reply' : 'status';
    notebook.hear(type, { execution_state: state }, { parent_header: { msg_id } });
  }
  notebook.sessionContext.statusChanged.emit('autorestarting');
  const run = runs.at('k1', Date.now() / 1000);
  const found = run?.lost ? [run.code, run.guess && 'guess', run.guess?.otherwise?.code] : [];
  expect(found.filter(Boolean)).toEqual(named);
});
