import { expect, test } from 'vitest';

import { shutDownQuestion, stopSentences } from '../../src/actions/questions';
import { GIB, MIB } from '../../src/text/format';
import type { ConsumerRow, Processes } from '../../src/tokens';
import { kernel, words } from '../fixtures';

const CONSOLE = 'work/console-2-0f8fad5b-d9cb-469f-a165-70867728950e';

test('a shutdown lists all that share the kernel', () => {
  const paths = ['a.ipynb', 'b.ipynb', 'c.ipynb', CONSOLE];
  expect(shutDownQuestion(kernel({ paths }), words).items).toEqual([
    ...paths.slice(0, 3),
    'Console 2',
  ]);
});

test('what a shutdown frees leaves out detached children', () => {
  const held = { memory: 208 * MIB, detached_memory: 170 * MIB };
  const onGpu = { gpu_memory: GIB, detached_gpu_memory: GIB };
  const text = shutDownQuestion(kernel({ ...held, ...onGpu }), words).sentences.join(' ');
  expect(text).toMatch(/frees about 38 MiB.*hold 170 MiB more, and may keep running/);
  expect(text).not.toContain('also frees');
});

test('stopping one process counts its descendants, and not a later one with its PID', () => {
  const processes = [1, 2, 3, 4].map(pid => ({ pid, parent: pid - 1, start_time: 9, memory: MIB }));
  const breakdown = { consumers: [], processes, omitted: 0 } as unknown as Processes;
  expect(stopSentences({ pid: 2, start_time: 9 }, breakdown, words)?.join(' ')).toMatch(
    /^2 processes that it started.*up to 3 MiB/,
  );
  expect(stopSentences({ pid: 2, start_time: 8 }, breakdown, words)).toBeNull();
});

/** Each process is the child of the one before. The first heads the row. */
function chain(row: Partial<ConsumerRow>, ...commands: string[]): Processes {
  const processes = commands.map((command, index) => ({
    ...row,
    pid: index + 1,
    parent: index,
    start_time: 9,
    consumer_id: 'row',
    command,
    program: command.split(' ').at(/ -[cl]/.test(command) ? 0 : -1),
  }));
  const head = { ...row, id: 'row', pid: 1, start_time: 9, process_count: commands.length };
  return { consumers: [head], processes, omitted: 0 } as unknown as Processes;
}

const KERNEL = 'python -f kernel-k.json';
const [IN_KERNEL, IN_TERMINAL] = [
  { kind: 'kernel', kernel_id: 'k' },
  { kind: 'terminal', terminal: '2' },
] as const;
const stopping = (pid: number, breakdown: Processes) =>
  stopSentences({ pid, start_time: 9 }, breakdown, words)?.join(' ');

test.each([
  [chain(IN_TERMINAL, 'bash -l', 'python job.py'), "Terminal 2's shell"],
  [chain(IN_TERMINAL, 'bash -l', 'bash run.sh', 'python job.py'), 'run.sh (PID 2),'],
  [chain(IN_KERNEL, KERNEL, 'bash -c a; b', 'python job.py'), 'bash (PID 2),'],
  [chain({ kind: 'background' }, 'python sweep.py', 'python job.py'), 'sweep.py (PID 1),'],
])('stopping a process says that its parent goes on: %#', (breakdown, parent) => {
  expect(stopping(breakdown.processes.length, breakdown)).toContain(
    `${parent} keeps running and may run its next command.`,
  );
});

test('a parent that is too small to be listed is still mentioned', () => {
  const breakdown = chain(IN_KERNEL, KERNEL, 'bash run.sh', 'python job.py');
  breakdown.processes.splice(1, 1);
  expect(stopping(3, { ...breakdown, omitted: 1 })).toContain('Its parent keeps running');
});

test.each([
  [chain(IN_KERNEL, KERNEL, 'python job.py')],
  [chain(IN_KERNEL, 'bash wrapper.sh', KERNEL, 'python job.py')],
  [chain({ kind: 'background' }, 'python job.py')],
])('a kernel or a stranger is not mentioned as a parent: %#', breakdown => {
  expect(stopping(breakdown.processes.length, breakdown)).not.toContain('keeps running');
});

test('a job that is named after its command is not said to have started its shell', () => {
  const job = chain({ kind: 'background', program: 'job.py' }, 'bash -c a; b', 'python job.py');
  expect(stopping(1, job)).toMatch(/^All 2 processes of this job will be stopped\./);
});
