import { isRefusing } from '../model/guard';
import type { Words } from '../text/words';
import type { GuardState } from '../tokens';

/** How one of the guard's switches appears in the menu. */
export interface ISwitch {
  label: string;
  caption: string;
  isOn: boolean;
  canSwitch: boolean;
  /** What the user is told once they have switched it. */
  state: string;
}

export function guardSwitch(guard: GuardState | undefined, words: Words): ISwitch {
  const { trans } = words;
  const isOn = !!guard?.enabled;
  let label = trans.__('Stop Cells Before They Run Out of Memory');
  let caption = trans.__('The memory guard stops a cell or job just before it fills the memory.');
  let whenOn = trans.__(
    'The memory guard is on: it stops a cell or job just before it fills the memory.',
  );
  if (guard?.protects === false) {
    // Menus show no captions, so the label says it too.
    label = trans.__('%1 (Not Under This Limit)', label);
    caption = trans.__('The memory guard may not stop a cell or job before it reaches this limit.');
    whenOn = trans.__(
      'The memory guard is on, but may not stop work before it reaches this limit.',
    );
  }
  const state = isOn ? whenOn : trans.__('The memory guard is off.');
  return unlessLocked(guard, words, { label, caption, isOn, state });
}

export function refusalSwitch(guard: GuardState | undefined, words: Words): ISwitch {
  const { trans } = words;
  const isOn = isRefusing(guard);
  const label = trans.__('Refuse Allocations That Cannot Fit');
  const state = isOn
    ? trans.__('Allocations that cannot fit are refused.')
    : trans.__('Allocations are no longer checked.');
  if (guard?.can_refuse_allocations === false) {
    const caption = trans.__('This works only on a Linux server with glibc.');
    return {
      label: trans.__('%1 (Not on This Server)', label),
      caption,
      isOn,
      canSwitch: false,
      state,
    };
  }
  const caption = trans.__(
    'A cell that asks for more memory than it can have gets an error. This turns the guard on.',
  );
  return unlessLocked(guard, words, { label, caption, isOn, state });
}

function unlessLocked(
  guard: GuardState | undefined,
  { trans }: Words,
  usual: Omit<ISwitch, 'canSwitch'>,
): ISwitch {
  const fixed = guard?.changeable === false;
  const caption = fixed ? trans.__('An administrator has locked this setting.') : usual.caption;
  return { ...usual, caption, canSwitch: !!guard?.changeable };
}
