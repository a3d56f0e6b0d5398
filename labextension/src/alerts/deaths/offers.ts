import type { Actions, IAction } from '../../actions';
import { Commands, type IContext } from '../../model/context';
import { findKernel } from '../../model/inspectable';
import { nameOf } from '../../text/names';
import { explain, type Incident, kernelIdOf } from './explain';

export interface IOffer extends IAction {
  /** Says what the button does. Only a banner has room for it. */
  note?: string;
  /** Its label means little without the note, so a notification leaves it out. */
  needsNote?: boolean;
}

/** Offers what would help now, which may be less than what would have helped at the time. */
export function offersAfter(event: Incident, context: IContext, actions: Actions): IOffer[] {
  const { app, monitor, words } = context;
  const { trans } = words;
  if (!monitor.usage) {
    return [];
  }
  const { guard, kernels, memory } = monitor.usage;
  const { guardWouldHelp, refusalWouldHelp, crowdedOutBy } = explain(event, words);
  const offers: IOffer[] = [];
  const offerSwitch = (command: string, offer: Omit<IOffer, 'id' | 'run'>) => {
    if (guard.changeable && app.commands.hasCommand(command)) {
      const run = () => void app.commands.execute(command, { enabled: true });
      offers.push({ ...offer, id: command, run });
    }
  };

  const held = findKernel(context, kernelIdOf(event))?.memory ?? Infinity;
  if (event.type === 'kernel_interrupted' && held > (event.last_memory ?? 0) / 2) {
    const note = trans.__(
      'The Free memory button gives back what no variable holds, or else names your biggest variable.',
    );
    offers.push(...actions.freeMemory(event.kernel_id).map(action => ({ ...action, note })));
  }
  const other = kernels.find(({ id }) => id === crowdedOutBy);
  if (other && (other.memory ?? 0) > (memory.limit ?? Infinity) / 4) {
    const label = trans.__('Shut down %1', nameOf(other.paths, words));
    offers.push({ ...actions.shutDown(other.id), label });
  }
  const isChecked = guard.checked_kernels.includes(kernelIdOf(event) ?? '');
  if (refusalWouldHelp && isChecked && !guard.refuse_allocations) {
    offerSwitch(Commands.toggleRefusal, {
      label: trans.__('Refuse allocations that cannot fit'),
      note: trans.__(
        'If allocations that cannot fit are refused, such a cell can get an error instead.',
      ),
      needsNote: true,
    });
  }
  // The allocation check comes on with the guard, and works even where the rest of it cannot.
  const wouldAct = guard.protects || (isChecked && guard.refuse_allocations);
  if (guardWouldHelp && wouldAct && !guard.enabled) {
    offerSwitch(Commands.toggleGuard, {
      label: trans.__('Turn on the guard'),
      note: guard.protects
        ? trans.__('The memory guard can stop a cell or job just before it fills the memory.')
        : undefined,
    });
  }
  return offers;
}
