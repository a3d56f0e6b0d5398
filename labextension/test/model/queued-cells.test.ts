import { afterEach, beforeEach, expect, it, vi } from 'vitest';

import { CellModel, Notebook } from '../notebook';

const now = () => Date.now() / 1000;

/** A notebook whose cells are sent by the server, so that only the kernel's side is heard. */
function open(...sources: string[]) {
  const notebook = new Notebook();
  const runs = notebook.followRuns();
  const cells = sources.map((source, index) => new CellModel(`c${index}`, source));
  notebook.model.cells = cells;
  const parent = { parent_header: { msg_id: '' } };
  const page = {
    notebook,
    runs,
    cells: cells as [CellModel, CellModel],
    runAll: () =>
      cells.forEach(model => notebook.executionScheduled.emit({ notebook, cell: { model } })),
    settle: (model: CellModel, success: boolean) =>
      notebook.executed.emit({ cell: { model }, success }),
    begin(code: string, session = 'first') {
      vi.advanceTimersByTime(1000);
      parent.parent_header.msg_id = `sent at ${now()}`;
      notebook.hear('status', { execution_state: 'busy' }, parent, session);
      notebook.hear('execute_input', { code, execution_count: 7 }, parent, session);
    },
    raise: () => notebook.hear('error', { ename: 'KeyboardInterrupt', evalue: '' }, parent),
    end() {
      vi.advanceTimersByTime(3000);
      notebook.hear('status', { execution_state: 'idle' }, parent);
    },
    run(code: string) {
      page.begin(code);
      page.end();
    },
    tellDeath(time = now() + 0.5, kernel_id = 'k1') {
      notebook.eventAdded.emit({ type: 'kernel_died', kernel_id, time });
      vi.runAllTimers();
    },
    ran: () => runs.recent.map(run => run.cellId),
  };
  return page;
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it('times each cell of Run All from its own start, and tells equal cells apart', () => {
  const page = open('f()', '', 'f()');
  const queuedAt = now();
  page.runAll();
  page.cells.forEach(cell => page.settle(cell, true));
  expect(page.ran()).toEqual([]);
  ['f()', '', 'f()'].forEach(code => page.run(code));
  expect(page.runs.recent).toMatchObject([
    { cellId: 'c0', start: queuedAt + 1, end: queuedAt + 4, completed: true, count: 7 },
    { cellId: 'c2', start: queuedAt + 9, end: queuedAt + 12, completed: true },
  ]);
});

it("does not take a console's code, or another notebook's, for a cell", () => {
  const page = open('f()');
  page.notebook.executionScheduled.emit({ notebook: {}, cell: { model: page.cells[0] } });
  page.run('f()');
  page.runAll();
  page.run('g()');
  expect(page.ran()).toEqual([]);
});

it('counts a cell that the page sends itself only once', () => {
  const page = open('g()', 'f()');
  page.notebook.executionScheduled.emit({
    notebook: page.notebook,
    cell: { model: page.cells[1] },
  });
  page.notebook.startCell('f()');
  page.notebook.tellState('idle');
  page.run('f()');
  expect(page.ran()).toEqual(['c1']);
});

it('notes that an interrupted cell failed, and forgets the cells that were cancelled', () => {
  const page = open('f()', 'g()');
  page.runAll();
  page.begin('f()');
  page.raise();
  page.end();
  page.cells.forEach(cell => page.settle(cell, false));
  page.tellDeath();
  expect(page.runs.recent).toMatchObject([{ cellId: 'c0', completed: false, lost: false }]);
});

it.each(['f()', 'g()'])('finds a cell that was edited in the queue, if %s is run', code => {
  const page = open('f()');
  page.runAll();
  page.cells[0].source = 'g()';
  page.run(code);
  expect(page.runs.recent).toMatchObject([{ cellId: 'c0', code }]);
});

it('finds a cell that was queued elsewhere, unless another could be meant', () => {
  const page = open('f()', 'g()', 'g()');
  page.cells.forEach(cell => (cell.executionState = 'running'));
  page.run('f()');
  page.run('g()');
  expect(page.ran()).toEqual(['c0']);
});

it('is sure of the running cell at a death that only the monitor tells of', () => {
  const page = open('x = 1', 'g()');
  page.runAll();
  page.begin('x = 1');
  page.tellDeath(now() - 1);
  page.tellDeath(now() + 1, 'another kernel');
  expect(page.runs.recent).toMatchObject([{ end: null }]);
  page.tellDeath();
  expect(page.runs.recent).toMatchObject([{ cellId: 'c0', lost: true }]);
  expect(page.runs.recent[0]?.guess).toBeUndefined();
});

it.each([
  ['running', ['c0', 'c1']],
  ['idle', ['c0']],
])('guesses at the next cell after a death, unless it has ended: %s', (state, named) => {
  const page = open('f()', 'crash()', 'g()');
  page.runAll();
  page.cells.forEach(cell => page.settle(cell, true));
  page.cells[1].executionState = state;
  page.run('f()');
  page.tellDeath();
  expect(page.ran()).toEqual(named);
  expect(page.runs.recent.filter(run => run.guess && run.lost)).toHaveLength(named.length - 1);
});

it('does not blame a cell that was queued after the death', () => {
  const page = open('f()');
  page.run('earlier()');
  page.notebook.sessionContext.statusChanged.emit('autorestarting');
  page.runAll();
  page.tellDeath();
  page.begin('f()', 'second');
  expect(page.runs.recent).toMatchObject([{ cellId: 'c0', end: null }]);
});

it('ends a run when a restarted kernel speaks', () => {
  const page = open('f()');
  page.runAll();
  page.begin('f()');
  page.begin('other()', 'second');
  expect(page.runs.recent).toMatchObject([{ lost: true }]);
});

it('ends a run whose last messages never came, once its cell has its count', () => {
  const page = open('f()');
  page.runAll();
  page.begin('f()');
  page.cells[0].stateChanged.emit({ name: 'executionCount', newValue: 7 });
  vi.advanceTimersByTime(5000);
  expect(page.runs.recent).toMatchObject([{ lost: true, completed: false }]);
});
