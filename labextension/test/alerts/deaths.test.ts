import { describe, expect, test } from 'vitest';

import { explain, explainVanishing, type Incident } from '../../src/alerts/deaths/explain';
import { inBrief } from '../../src/alerts/deaths/sentences';
import { GIB, MIB } from '../../src/text/format';
import type { ResourceEvent } from '../../src/tokens';
import { consumer, memory, usage, words } from '../fixtures';

const LONG = [`${'a-very-long-name-'.repeat(9)}v2.ipynb`];
const NOW = usage().time;

const incident = (fields: object) =>
  ({
    ...{ type: 'kernel_died', time: NOW, kernel_id: 'k1', paths: ['work/train.ipynb'] },
    ...{ cause: 'out_of_memory', signal: 9, signal_name: 'SIGKILL', certain: true },
    ...{ last_memory: 1.9 * GIB, last_memory_time: NOW - 1, limit: 2 * GIB },
    limit_source: 'cgroup',
    memory: memory({ used: 1.95 * GIB, own: 1.95 * GIB, available: 50 * MIB }),
    kernels: [{ paths: ['train.ipynb'], memory: GIB }],
    ...fields,
  }) as unknown as Incident & ResourceEvent;

const jump = { last_memory: 60 * MIB, memory: memory({ available: GIB }) };
const old = { last_memory: 36 * MIB, last_memory_time: NOW - 19 };
const big = consumer({ kernel_id: 'k2', paths: ['big.ipynb'], memory: 1.9 * GIB });
const small = { last_memory: 37 * MIB, biggest_other: big };
const sigterm = { cause: 'killed', probably_out_of_memory: true, signal_name: 'SIGTERM' };
const sigbus = { cause: 'crashed', signal_name: 'SIGBUS' };
const exited = { cause: 'exited', signal: null, exit_code: 3 };
const script = { type: 'process_killed', program: 'train.py', worker: false };
const worker = { type: 'process_killed', worker: true };
const server = { type: 'server_died' };
const bigServer = { ...server, server_memory: 1.5 * GIB };

describe('an explanation', () => {
  test.each<[object, string, RegExp?]>([
    [{}, 'train.ipynb ran out of memory. It was using 1.9 of the 2 GiB that this server allows.'],
    [{ limit_source: 'host' }, "1.9 of this machine's 2 GiB"],
    [{ last_memory: null }, 'train.ipynb ran out of memory.', /using/],
    [{ last_memory: 0.95 * GIB }, 'Your other notebooks and processes held 1 GiB'],
    [jump, 'jumped from 60 MiB to the 2 GiB'],
    [old, 'last measured 19 s earlier, at 36 MiB', /was using|other notebooks/],
    [small, 'big.ipynb held 1.9 GiB', /less data|train.ipynb ran out|other notebooks/],
    [
      { last_memory: 0.45 * GIB, biggest_other: { ...big, memory: GIB } },
      'big.ipynb held 1 GiB. Your other notebooks and processes held 512 MiB.',
    ],
    [sigterm, 'was killed, probably for lack of memory', /Nothing shows/],
    [{ cause: 'killed' }, 'train.ipynb was killed (SIGKILL).'],
    [
      { ...small, cause: 'killed', memory: memory({ level: 'critical' }) },
      'Memory was short at the time. big.ipynb held 1.9 GiB.',
      /less data|Nothing shows/,
    ],
    [{ cause: 'crashed', signal_name: 'SIGSEGV' }, 'train.ipynb crashed (SIGSEGV).'],
    [{ ...sigbus, full_disk: '/dev/shm' }, '/dev/shm had no room for what it wrote', /library/],
    [sigbus, 'a file it was using was cut short', /library/],
    [exited, 'exited by itself (exit code 3)'],
    [{ ...exited, failed_to_start: true }, 'could not start (exit code 3)', /variables/],
    [{ ...exited, cause: 'killed', exit_code: 1 }, 'ended from outside (exit code 1)', /signal/],
    [{ ...exited, cause: 'crashed', exit_code: 0xc0000005 }, 'crashed (exit code 0xC0000005)'],
    [{ limit_source: 'commit' }, 'Windows had 2 GiB for all programs', /server allows/],
    [worker, 'may now wait for that worker forever'],
    [script, 'train.py (from train.ipynb) was killed for lack of memory.', /pool|worker/],
    [{ ...script, certain: false }, 'was probably killed'],
    [{ ended_by_guard: true }, 'The memory guard ended the kernel of train.ipynb', /killed/],
    [{ ended_by_guard: true, last_memory_time: NOW - 120 }, 'It was using 1.9', /earlier/],
    [
      { allocation_refused: true, ...jump },
      'quit when it was refused memory',
      /jumped|crashed|likely/,
    ],
    [{ ended_by_guard: true, rule: 'no_page' }, 'memory. It was paused, but no page'],
    [{ ...script, ended_by_guard: true, rule: 'wait_over' }, 'memory. Too little memory was freed'],
    [{ ...worker, ended_by_guard: true, rule: 'no_room_to_make' }, 'held enough to make room'],
    [{ type: 'kernel_interrupted', rule: 'refusals_ignored' }, 'ignores errors', /less data/],
    [{ ...worker, ended_by_guard: true }, 'The memory guard ended a worker of train.ipynb'],
    [{ ...script, ended_by_guard: true }, "The notebook's variables were kept."],
    [{ ...script, ended_by_guard: true, kernel_id: null }, 'ended train.py as', /variables/],
    [{ type: 'output_discarded' }, 'Its kernel was not stopped.', /using/],
    [{ type: 'kernel_interrupted' }, 'Its variables were kept.'],
    [{ ...server, certain: false }, 'probably ran out of memory'],
    [server, 'train.ipynb held 1 GiB'],
    [bigServer, 'The server itself held 1.5 GiB', /train/],
    [{ ...server, stopped_after_oom_kill: true }, 'was stopped after a process', /killed/],
  ])('%#', (fields, said, unsaid = /^$/) => {
    const { headline, advice } = explain(incident(fields), words);
    expect([headline, ...advice].join(' ')).toContain(said);
    expect([headline, ...advice].join(' ')).not.toMatch(unsaid);
    const longest = explain(incident({ ...fields, paths: LONG, program: LONG[0] }), words);
    expect(inBrief(longest, NOW, words)).toMatch(/^(?=.*\d:\d\d).{1,140}$/);
  });

  test('offers the guard only where it would have helped', () => {
    const helps = (fields: object) => Boolean(explain(incident(fields), words).guardWouldHelp);
    expect([{}, jump, worker, script].every(helps)).toBe(true);
    expect([small, sigterm, { ended_by_guard: true }, bigServer].filter(helps)).toEqual([]);
  });
});

describe('a server that vanishes', () => {
  const critical = usage({ memory: memory({ level: 'critical' }) });
  const stop = (fields = {}) => incident({ type: 'server_stopping', ...fields });

  test('is explained only if memory was short, and nobody stopped it', () => {
    expect(explainVanishing(usage(), [], words)).toBeNull();
    expect(explainVanishing(critical, [stop()], words)).toBeNull();
    const ofAnEarlierServer = stop({ time: NOW - 600 });
    expect(explainVanishing(critical, [ofAnEarlierServer], words)?.headline).toMatch(
      /probably ran out of memory.*1.6 of 2 GiB/,
    );
  });

  test('names the OOM kill that it was stopped for', () => {
    const events = [incident({}), stop({ after_oom_kill: true })];
    expect(explainVanishing(usage(), events, words)?.advice[0]).toBe(
      'train.ipynb ran out of memory.',
    );
  });
});
