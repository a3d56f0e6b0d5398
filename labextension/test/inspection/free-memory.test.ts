import { Notification, showDialog, showErrorMessage } from '@jupyterlab/apputils';
import { beforeEach, expect, test, vi } from 'vitest';

import { Actions } from '../../src/actions';
import { deleteVariable, freeMemory } from '../../src/inspection/free-memory';
import type { Inspection } from '../../src/model/api';
import { inspectionsOf } from '../../src/model/inspections';
import type { ConsumerRow, KernelUsage } from '../../src/tokens';
import { context as makeContext } from '../context';
import { consumer, kernel, usage } from '../fixtures';
import { freed, inspection, leftover, refusal } from './fixtures';

// These need a real browser to load. Here the user agrees, unless a test says otherwise.
vi.mock('@jupyterlab/apputils', () => ({
  Dialog: { cancelButton: vi.fn(), warnButton: vi.fn(), okButton: vi.fn() },
  Notification: { emit: vi.fn() },
  showDialog: vi.fn(() => ({ button: { accept: true, label: 'Free Memory' } })),
  showErrorMessage: vi.fn(),
}));
beforeEach(() => void vi.clearAllMocks());

const leftovers = [leftover('traceback'), leftover('allocator')];

function page(fields: Partial<Inspection> = {}, state: Partial<KernelUsage> = {}) {
  const api = {
    inspect: vi.fn(() => Promise.resolve(inspection(fields))),
    free: vi.fn(() => Promise.resolve(freed())),
    processes: () => Promise.resolve({ consumers: [consumer()] }),
  };
  return { api, context: makeContext(usage({ kernels: [kernel(state)] }), 'python', api) };
}

test('a double click asks once, and frees exactly the kinds that were listed', async () => {
  const { api, context } = page({ leftovers });
  await Promise.all([freeMemory(context, 'k1'), freeMemory(context, 'k1')]);
  expect(showDialog).toHaveBeenCalledOnce();
  expect(api.free).toHaveBeenCalledExactlyOnceWith('k1', { leftovers: ['traceback', 'allocator'] });
  expect(api.inspect).toHaveBeenCalledOnce();
});

test('Cancel frees nothing', async () => {
  const { api, context } = page({ leftovers });
  vi.mocked(showDialog).mockResolvedValueOnce({ button: { accept: false } } as never);
  await freeMemory(context, 'k1');
  expect(api.free).not.toHaveBeenCalled();
  expect(Notification.emit).not.toHaveBeenCalled();
});

test('with nothing to free it asks nothing', async () => {
  await freeMemory(page({ variables: [] }).context, 'k1');
  expect(showDialog).not.toHaveBeenCalled();
  expect(Notification.emit).toHaveBeenCalledOnce();
});

test.each([
  ['Delete sales', true, [['k1', { variables: ['sales'] }]]],
  ['Show Variables', true, []],
  ['Cancel', false, []],
])(
  'a variable that holds nearly all is named, and %s does only that',
  async (label, accept, calls) => {
    const { api, context } = page();
    vi.mocked(showDialog).mockResolvedValueOnce({ button: { accept, label } } as never);
    await freeMemory(context, 'k1');
    expect(api.free.mock.calls).toEqual(calls);
  },
);

test('a kernel that became busy during the question is reported', async () => {
  const { api, context } = page({ leftovers });
  api.free.mockRejectedValue(refusal(409));
  await freeMemory(context, 'k1');
  expect(showErrorMessage).toHaveBeenCalledWith(expect.anything(), expect.stringContaining('busy'));
});

test('a variable that has gone since it was listed is not asked about', async () => {
  const { api, context } = page();
  await deleteVariable(context, 'k1', 'gone');
  expect(showDialog).not.toHaveBeenCalled();
  await deleteVariable(context, 'k1', 'sales');
  expect(api.free).toHaveBeenCalledExactlyOnceWith('k1', { variables: ['sales'] });
});

test('a result from before a restart is dropped', async () => {
  const store = inspectionsOf(page().context);
  await store.inspect('k1');
  const isKept = (start_time: number | null) =>
    !!store.about(consumer({ start_time }) as ConsumerRow).result;
  expect([1, null, 2].map(isKept)).toEqual([true, false, false]);
});

test('Interrupt takes the place of Free memory, but not for our own request', async () => {
  const first = ({ context }: ReturnType<typeof page>) => new Actions(context).for(consumer())[0];
  const working = page({}, { active: true });
  expect([first(page())?.id, first(working)?.id]).toEqual(['free-memory', 'interrupt']);
  await inspectionsOf(working.context).inspect('k1');
  expect(first(working)?.id).toBe('free-memory');
});
