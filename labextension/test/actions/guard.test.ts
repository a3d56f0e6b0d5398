import { expect, test } from 'vitest';

import { guardSwitch, refusalSwitch } from '../../src/actions/guard-switches';
import type { Actions } from '../../src/actions';
import type { Incident } from '../../src/alerts/deaths/explain';
import { offersAfter } from '../../src/alerts/deaths/offers';
import type { IContext } from '../../src/model/context';
import { hoverText } from '../../src/status/hover-text';
import type { GuardState } from '../../src/tokens';
import { guard, kernel, memory, usage, words } from '../fixtures';

test('the guard can be switched where it does not protect, and does not claim to', () => {
  const on = guardSwitch(guard({ protects: false }), words);
  expect(on.label).toContain('Not Under This Limit');
  expect(on.caption + on.state).not.toContain('stops');
  const off = guard({ protects: false, enabled: false });
  expect([guardSwitch(off, words).canSwitch, refusalSwitch(off, words).canSwitch]).toEqual([
    true,
    true,
  ]);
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

const [TURN_ON, UNREFUSED] = ['Turn on the guard', { refuse_allocations: false }];

test.each<[object, Partial<GuardState>, string[]]>([
  [{ ended_by_guard: true }, UNREFUSED, [REFUSE]],
  [{ ended_by_guard: true }, {}, []],
  [{}, { ...UNREFUSED, enabled: false }, [REFUSE, TURN_ON]],
  [{}, { ...UNREFUSED, protects: false }, [REFUSE]],
  [{}, { ...UNREFUSED, checked_kernels: [] }, []],
  [{}, { enabled: false, protects: false }, [TURN_ON]],
  [{}, { enabled: false, protects: false, checked_kernels: [] }, []],
  [{}, { enabled: false, changeable: false }, []],
  [{ cause: 'crashed' }, { enabled: false }, []],
  [{ allocation_refused: true }, {}, []],
])('a death %o with the guard %o', (fields, state, labels) => {
  const death = { type: 'kernel_died', kernel_id: 'k1', paths: [], cause: 'out_of_memory' };
  const event = { ...death, memory: memory(), last_memory: null, limit: null, ...fields };
  const context = {
    app: { commands: { hasCommand: () => true } },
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
