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
  return limitedBy(guard, words, {
    label: trans.__('Stop Cells Before They Run Out of Memory'),
    caption: trans.__('The memory guard stops a cell or job just before it fills the memory.'),
    isOn,
    state: isOn
      ? trans.__('The memory guard is on: it stops a cell or job just before it fills the memory.')
      : trans.__('The memory guard is off.'),
  });
}

export function refusalSwitch(guard: GuardState | undefined, words: Words): ISwitch {
  const { trans } = words;
  const isOn = isRefusing(guard);
  const label = trans.__('Refuse Allocations That Cannot Fit');
  const state = isOn
    ? trans.__('Python and R kernels now get an error if they ask for more memory than is free.')
    : trans.__('Large allocations are allowed.');
  if (guard?.can_refuse_allocations === false) {
    const caption = trans.__('This works only on a Linux server.');
    return { label: trans.__('%1 (Linux Only)', label), caption, isOn, canSwitch: false, state };
  }
  const caption = trans.__(
    'A Python or R cell that asks for more memory than is free gets an error, and keeps its variables. Some work that would have fitted is refused too. This turns the guard on.',
  );
  return limitedBy(guard, words, { label, caption, isOn, state });
}

/** A switch that cannot act may still be turned off. Menus show no captions, so its label says why. */
function limitedBy(
  guard: GuardState | undefined,
  { trans }: Words,
  usual: Omit<ISwitch, 'canSwitch'>,
): ISwitch {
  if (guard?.protects === false) {
    const reason = trans.__(
      'The memory guard does not act on this limit, because reaching it is not known to stop a kernel.',
    );
    return {
      label: trans.__('%1 (Not Under This Limit)', usual.label),
      caption: reason,
      isOn: usual.isOn,
      canSwitch: guard.changeable && usual.isOn,
      state: usual.isOn ? reason : usual.state,
    };
  }
  const fixed = guard?.changeable === false;
  const caption = fixed ? trans.__('An administrator has locked this setting.') : usual.caption;
  return { ...usual, caption, canSwitch: !!guard?.changeable };
}
