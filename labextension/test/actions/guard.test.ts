import { expect, test } from 'vitest';

import { guardSwitch, refusalSwitch } from '../../src/actions/guard-switches';
import type { Actions } from '../../src/actions';
import type { Incident } from '../../src/alerts/deaths/explain';
import { offersAfter } from '../../src/alerts/deaths/offers';
import type { IContext } from '../../src/model/context';
import { hoverText } from '../../src/status/hover-text';
import type { GuardState } from '../../src/tokens';
import { guard, kernel, memory, usage, words } from '../fixtures';

test('a switch that cannot act can only be turned off, and does not claim to be on', () => {
  const on = guardSwitch(guard({ protects: false }), words);
  expect(on.canSwitch).toBe(true);
  expect(on.label).toContain('Not Under This Limit');
  expect(on.state).not.toContain('is on');
  expect(guardSwitch(guard({ protects: false, enabled: false }), words).canSwitch).toBe(false);
  expect(guardSwitch(guard({ changeable: false }), words).canSwitch).toBe(false);
  expect(refusalSwitch(guard({ can_refuse_allocations: false }), words).canSwitch).toBe(false);
  expect(refusalSwitch(guard({ refuse_allocations: true, enabled: false }), words).isOn).toBe(
    false,
  );
});

test('a declared limit is called enforced only while the guard enforces it', () => {
  const declared = memory({ source: 'environment', enforced: false, kills: false });
  const hover = (fields: Partial<GuardState>) =>
    hoverText(
      { usage: usage({ memory: declared, guard: guard(fields) }), connection: 'live' },
      words,
    );
  expect(hover({})).toContain('This server keeps you under 2 GiB.');
  expect(hover({})).not.toMatch(/may or may not/);
  expect(hover({ protects: false }) + hover({ enabled: false })).not.toMatch(/guard|itself/);
});

const REFUSE = 'Refuse allocations that cannot fit';

test.each<[object, Partial<GuardState>, string, string[]]>([
  [{ ended_by_guard: true }, {}, 'python', [REFUSE]],
  [{}, { enabled: false }, 'R', ['Turn on the guard', REFUSE]],
  [{}, {}, 'julia', []],
  [{}, { enabled: false, protects: false }, 'python', []],
  [{}, { enabled: false, changeable: false }, 'python', []],
  [{}, { can_refuse_allocations: false }, 'python', []],
  [{}, { refuse_allocations: true }, 'python', []],
  [{ cause: 'crashed' }, { enabled: false }, 'python', []],
  [
    { allocation_refused: true },
    { refuse_allocations: true },
    'python',
    ['Allow large allocations'],
  ],
])('a death %o with the guard %o in %s', (fields, state, language, labels) => {
  const death = { type: 'kernel_died', kernel_id: 'k1', paths: [], cause: 'out_of_memory' };
  const event = { ...death, memory: memory(), last_memory: null, limit: null, ...fields };
  const serviceManager = { kernelspecs: { specs: { kernelspecs: { python3: { language } } } } };
  const context = {
    app: { commands: { hasCommand: () => true }, serviceManager },
    monitor: { usage: usage({ guard: guard(state), kernels: [kernel()] }) },
    words,
  };
  const offers = offersAfter(
    event as unknown as Incident,
    context as unknown as IContext,
    {} as Actions,
  );
  expect(offers.map(({ label }) => label)).toEqual(labels);
});
