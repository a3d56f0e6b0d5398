import type { Notification } from '@jupyterlab/apputils';
import { expect, test, vi } from 'vitest';

import { warningsOf } from '../../src/alerts/messages';
import { Notifier } from '../../src/alerts/notifier';
import type { Level } from '../../src/tokens';
import { memory, usage, words } from '../fixtures';

vi.useFakeTimers();

test('one comes with each rise in level, and goes with its cause', () => {
  const log: string[] = [];
  const notifier = new Notifier(
    {
      emit: (_, type) => (log.push(`+${type}`), `${type}`),
      update: () => true,
      dismiss: id => log.push(`-${id}`),
    },
    () => [],
  );
  const levels = 'ok warning warning critical critical warning warning critical ok warning';
  for (const level of levels.split(' ') as Level[]) {
    notifier.update(warningsOf(usage({ memory: memory({ level }) }), words));
    vi.runAllTimers();
  }
  expect(log.join(' ')).toBe('+warning +error -warning -error +error -error +warning');
});

test('a click just after a button changed under the pointer does nothing', () => {
  const toast = document.body.appendChild(document.createElement('div'));
  toast.id = 'toast';
  vi.spyOn(toast, 'matches').mockReturnValue(true);
  let buttons: Notification.IAction[] | undefined;
  const interrupted: string[] = [];
  const notifier = new Notifier(
    { emit: () => toast.id, update: ({ actions }) => !!(buttons = actions), dismiss: vi.fn() },
    ({ message: target }) => [
      { id: 'interrupt', label: 'Interrupt', target, run: () => interrupted.push(target) },
    ],
  );
  const click = () => buttons?.[0]?.callback(new MouseEvent('click'));
  for (const message of ['a', 'b']) {
    notifier.update([{ key: 'memory', level: 'warning', message }]);
  }
  click();
  expect(interrupted).toEqual([]);
  vi.advanceTimersByTime(1000);
  click();
  expect(interrupted).toEqual(['b']);
});

test("the admin's advice goes when no warning is left beside it", () => {
  const open = new Set<string>();
  const notifier = new Notifier(
    { emit: text => (open.add(text), text), update: () => true, dismiss: id => open.delete(id!) },
    () => [],
  );
  const show = (level: Level) => {
    const help = { key: 'help', level: 'ok' as const, message: 'advice' };
    notifier.update([help, { key: 'memory', level, message: level }]);
    vi.runAllTimers();
    return [...open];
  };
  expect([show('critical'), show('warning'), show('warning')]).toEqual([
    ['advice', 'critical'],
    [],
    [],
  ]);
});
