import { describe, expect, test, vi } from 'vitest';

import { GIB, MIB } from '../../src/text/format';
import type { KernelUsage, Usage } from '../../src/tokens';
import { consumer, guard, kernel, memory, pause, run, running, usage } from '../fixtures';
import { firstView, labels, messagesFor, wholeText } from './scene';

// These need a real browser to load.
vi.mock('@jupyterlab/apputils', () => ({}));
vi.mock('@jupyterlab/notebook', () => ({}));

const NOW = usage().time;
const CELL = { seconds: 4, has_stopped: true, call: null, line_age: 0, memory_before: 100 * MIB };
const cell = (fields = {}) => ({ cell: { ...CELL, worker_count: 0, printed: 0, ...fields } });

const event = (fields: object) => ({
  ...{ id: 1, type: 'kernel_died', time: NOW - 1, kernel_id: 'k1', paths: ['work/train.ipynb'] },
  ...{ cause: 'out_of_memory', signal: 9, signal_name: 'SIGKILL', certain: true },
  ...{ last_memory: 1.9 * GIB, last_memory_time: NOW - 2, limit: 2 * GIB, limit_source: 'cgroup' },
  ...{ execution_count: 4, cell_id: 'c1', line: 3, ...cell() },
  memory: memory({ used: 1.95 * GIB, own: 1.95 * GIB, available: 20 * MIB }),
  kernels: [{ paths: ['train.ipynb'], memory: GIB }],
  ...fields,
});

function shown(fields: object, state: Partial<Usage> = {}, ours: Partial<KernelUsage> = {}) {
  const kernels = [kernel({ memory: 1.9 * GIB, ...ours }), ...(state.kernels ?? [])];
  const now = usage({ memory: memory({ available: 20 * MIB }), ...state, kernels });
  return messagesFor(now, { events: [event(fields)] });
}

const loop = { type: 'allocation_refused', rule: 'small_requests', requested: MIB, available: MIB };
const request = (requested: number, available = 500 * MIB) => ({
  ...{ ...loop, rule: 'request_too_large', requested, available, last_memory: 100 * MIB },
  memory: memory({ available }),
});
const interrupt = { type: 'kernel_interrupted' };
const old = kernel({ id: 'k2', paths: ['old.ipynb'], memory: 540 * MIB, idle_since: NOW - 10_800 });
const big = consumer({ kernel_id: 'k2', paths: ['big.ipynb'], memory: 1.9 * GIB });
const crash = (name: string, rest = {}) => ({ cause: 'crashed', signal_name: name, ...rest });
const exited = { cause: 'exited', signal: null, exit_code: 3, line: null };
const script = { type: 'process_killed', program: 'train.py', worker: false };
const server = { type: 'server_died', recorded_at: NOW - 60, kernel_id: undefined };

describe('the advice follows the cause', () => {
  test.each<[object, Partial<Usage>, string, string?]>([
    [
      { ...request(6.3 * GIB), ...cell({ call: 'pandas.merge' }) },
      {},
      'Line 3 asked for 6.3 GiB, and 500 MiB was free. Your variables are safe. A merge grows',
    ],
    [request(6.3 * GIB), {}, 'That is more than your whole limit'],
    [
      request(700 * MIB),
      { kernels: [old] },
      'old.ipynb holds 540 MiB and has been idle for 3 h.',
      'Suspend old.ipynb',
    ],
    [request(1.5 * GIB), { kernels: [old] }, 'Work on less data', 'Free memory'],
    [request(700 * MIB), { memory: memory({ available: GIB }) }, 'It can have 1 GiB now, so'],
    [
      { ...request(700 * MIB), last_memory: 600 * MIB },
      { memory: memory({ available: 800 * MIB }) },
      'It can have 1.3 GiB now, so',
    ],
    [
      { ...request(700 * MIB), last_memory: 1.4 * GIB, ...cell({ memory_before: 1.4 * GIB }) },
      {},
      'The notebook already held 1.4 GiB',
      'Free memory',
    ],
    [{ ...loop, rule: 'output_too_large' }, {}, 'printed more than memory can hold'],
    [loop, { kernels: [old] }, 'Memory grew by 1.8 GiB in 4.0 s', 'Free memory'],
    [{ ...loop, ...cell({ call: 'pandas.read_csv' }) }, {}, 'read fewer rows', 'Free memory'],
    [{ ...loop, ...cell({ printed: GIB }) }, {}, 'It printed 1 GiB, so print less.', 'Free memory'],
    [
      { ...interrupt, ...cell({ worker_count: 8, worker_memory: 1520 * MIB }) },
      {},
      'Line 3 was interrupted before memory ran out. Your variables are safe. 8 workers each held 190 MiB or more',
      'Free memory',
    ],
    [{ ...interrupt, ...cell({ line_age: 3 }) }, {}, 'The cell was interrupted', 'Free memory'],
  ])('%#', (fields, state, said, button) => {
    const [message, ...others] = shown(fields, state);
    expect(firstView(message!)).toContain(said);
    expect([labels(message!)[0], others]).toEqual([button, []]);
    expect(firstView(message!).split(' ').length).toBeLessThanOrEqual(27);
  });
});

test.each<[object, string, RegExp?]>([
  [
    {},
    'The kernel died, because memory ran out. Its variables were lost. Memory grew by 1.8 GiB in 4.0 s',
  ],
  [{ limit_source: 'host' }, 'this machine has 2 GiB'],
  [{ limit_source: 'commit' }, 'Windows had 2 GiB for all programs', /server allows/],
  [{ last_memory: null }, 'because memory ran out', /using|grew/],
  [{ last_memory: 0.95 * GIB }, 'The server and your other work held 1 GiB'],
  [{ last_memory: 36 * MIB, last_memory_time: NOW - 20 }, 'measured 19 s earlier', /other work/],
  [{ last_memory: 37 * MIB, biggest_other: big }, 'big.ipynb held 1.9 GiB', /less data/],
  [{ cause: 'killed', probably_out_of_memory: true }, 'probably for lack of', /Nothing shows/],
  [{ cause: 'killed', memory: memory({ available: GIB }) }, 'Nothing shows that memory'],
  [{ allocation_refused: true }, 'quit on line 3, when it was refused memory', /crashed/],
  [{ ended_by_guard: true, rule: 'no_page' }, 'It was paused, but no page', /killed/],
  [crash('SIGSEGV', { crashed_in: 'ctypes' }), 'The kernel crashed on line 3, inside ctypes.'],
  [crash('SIGSEGV', { ...cell({ line_age: 4 }) }), 'The kernel crashed. ', /line 3/],
  [crash('SIGSEGV', { deep_recursion: true, crashed_in: 'json' }), 'called itself', /json/],
  [crash('SIGILL'), 'built for a different processor'],
  [crash('SIGABRT'), 'two copies of OpenMP'],
  [crash('SIGBUS', { full_disk: '/dev/shm' }), '/dev/shm probably had no room', /library/],
  [crash('', { ...exited, cause: 'crashed', exit_code: 0xc0000005 }), 'exit code 0xC0000005'],
  [exited, 'exited by itself'],
  [{ ...exited, line: 2 }, 'Line 2 told the kernel to exit.'],
  [{ ...exited, failed_to_start: true }, 'could not start (exit code 3)', /variables/],
  [{ ...exited, cause: 'killed', exit_code: 1 }, 'ended from outside', /signal/],
  [{ ...script, worker: true }, 'A worker was killed for lack of memory.'],
  [{ ...script, certain: false }, 'train.py was probably killed', /worker/],
  [{ ...loop, rule: 'refusals_ignored' }, 'results may be incomplete', /safe/],
  [{ type: 'output_discarded' }, 'Print less'],
  [{ ...server, certain: false }, 'probably ran out of memory (1.9 of 2 GiB). train.ipynb held'],
  [{ ...server, server_memory: 1.5 * GIB }, 'The server itself held 1.5 GiB', /train/],
  [{ ...server, stopped_after_oom_kill: true }, 'was stopped after a process', /killed/],
])('an explanation: %#', (fields, said, unsaid = /^$/) => {
  const [message] = shown(fields);
  expect(wholeText(message!)).toContain(said);
  expect(wholeText(message!)).not.toMatch(unsaid);
  expect(firstView(message!).split(' ').length).toBeLessThanOrEqual(27);
});

test.each<[object, Partial<Usage['guard']>, string[]]>([
  [{}, { enabled: false }, ['Turn on the guard']],
  [{}, { refuse_allocations: false }, ['Refuse allocations that cannot fit']],
  [{}, { enabled: false, changeable: false }, []],
  [{}, { enabled: false, protects: false, checked_kernels: [] }, []],
  [{ last_memory: 37 * MIB, biggest_other: big }, { enabled: false }, []],
  [crash('SIGSEGV'), { enabled: false }, []],
])('the guard is offered only where it would have helped: %#', (fields, state, offered) => {
  expect(labels(shown(fields, { guard: guard(state) })[0]!)).toEqual(offered);
});

describe('a message goes when it stops being true', () => {
  const later = { start: NOW - 0.5, end: NOW, cell_id: 'c2' };
  const room = { memory: memory({ available: GIB }) };

  test.each<[string, object, Partial<Usage>, Partial<KernelUsage>, string | undefined | null]>([
    ['a later cell succeeds', loop, {}, { last_run: run(later) }, null],
    ['a later cell begins', loop, {}, { running: running({ since: NOW }) }, null],
    ['a restart', loop, {}, { restarted_at: NOW }, null],
    ['a restart after a death', {}, {}, { restarted_at: NOW }, null],
    ['the kernel has just died', loop, {}, { state: 'dead' }, null],
    ['the user ended it', { rule: 'user_asked', ended_by_guard: true }, {}, {}, null],
    ['a shutdown', { kernel_id: 'gone' }, {}, {}, null],
    ['an earlier server', {}, { started_at: NOW }, {}, null],
    ['a restart before it', loop, {}, { restarted_at: NOW - 60 }, undefined],
    ['a death, and other cells', {}, {}, { last_run: run(later) }, 'cell'],
    ['a death, and the same cell', {}, {}, { last_run: run({ ...later, cell_id: 'c1' }) }, null],
    ['a later cell made room', request(700 * MIB), room, { last_run: run(later) }, 'cell'],
    ['culling', { type: 'kernel_culled', kernel_id: 'gone', timeout: 60 }, {}, {}, 'notebook'],
  ])('%s', (_, fields, state, ours, onlyIn) => {
    const messages = shown(fields, state, ours);
    expect(messages.map(each => each.onlyIn)).toEqual(onlyIn === null ? [] : [onlyIn]);
    expect(onlyIn === undefined || !messages.map(wholeText).join().includes('safe')).toBe(true);
  });

  test('variables are not called safe while the cell goes on', () => {
    const [message] = shown(
      { ...interrupt, ...cell({ has_stopped: false }) },
      {},
      { running: running() },
    );
    expect(wholeText(message!)).toMatch(/^(?!.*safe).*has not stopped yet/);
  });
});

describe('one problem has one message', () => {
  const full = {
    memory: memory({ level: 'critical', available: MIB, biggest_consumer: consumer() }),
  };
  const keys = (...parts: Parameters<typeof shown>) => shown(...parts).map(({ key }) => key);
  const rise = { type: 'level_changed', resource: 'memory', subject: null, previous_level: 'ok' };

  test('a stop speaks for the memory that it left full, but not for a later rise', () => {
    expect(keys(loop, full)).toEqual(['kernel k1']);
    const events = [event(loop), { ...rise, id: 2, level: 'critical', time: NOW + 60 }];
    const messages = messagesFor(usage({ ...full, kernels: [kernel()] }), { events });
    expect(messages.map(({ dismissal }) => dismissal)).toEqual([2, 1]);
  });

  test('a pause speaks for the interrupt before it, and for the memory', () => {
    const state = { ...full, guard: guard({ paused: [pause()] }), kernels: [old] };
    const [message, ...others] = shown(interrupt, state, { paused: true });
    expect(others).toEqual([]);
    expect(firstView(message!)).toContain('Free the 540 MiB that old.ipynb holds within 1:40');
    expect(labels(message!)).toEqual([
      'Shut down old.ipynb',
      'Suspend old.ipynb',
      'Free memory in old.ipynb',
      'End this kernel',
    ]);
  });

  test('too many workers are not also called slow', () => {
    const slowdown = {
      cause: 'machine_busy',
      level: 'warning',
      own_threads: 8,
      waiting: 0.7,
    } as const;
    const busy = {
      slowdown: { ...slowdown, consumer: consumer() },
      kernels: [kernel({ running: running() })],
    };
    expect(messagesFor(usage(busy)).map(({ key, onlyIn }) => [key, onlyIn])).toEqual([
      ['slowdown', 'cell'],
    ]);
    expect(messagesFor(usage({ ...busy, ...full })).map(({ key }) => key)).toEqual(['memory']);
  });
});

test.each([
  [{ lost_worker: true }, 'A worker died, so this cell will probably not finish.'],
  [{ waiting_program: 'conda' }, 'conda is waiting for an answer that a cell cannot give.'],
])('a hang: %o', (fields, headline) => {
  const [message] = messagesFor(usage({ kernels: [kernel({ running: running(fields) })] }));
  expect([message?.headline, labels(message!)]).toEqual([headline, ['Interrupt']]);
});

test('a server that vanishes is explained only if memory was short, and nobody stopped it', () => {
  const critical = usage({ memory: memory({ level: 'critical' }) });
  const said = (last: Usage, ...farewell: object[]) =>
    messagesFor(last, { connection: 'stale', farewell }).map(firstView).join();
  const stop = { type: 'server_stopping', time: NOW };
  expect(said(usage())).toBe('');
  expect(said(critical, stop)).toMatch(/^Memory is almost full.* no new figures since/);
  expect(said(critical, { ...stop, time: NOW - 600 })).toContain('probably for lack of memory');
  expect(said(usage(), { ...stop, after_oom_kill: true })).toContain('just after a process ran');
});
