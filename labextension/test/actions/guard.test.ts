import { expect, test } from 'vitest';

import { guardSwitch, refusalSwitch } from '../../src/actions/guard-switches';
import { hoverText } from '../../src/status/hover-text';
import type { GuardState } from '../../src/tokens';
import { guard, memory, usage, words } from '../fixtures';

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
