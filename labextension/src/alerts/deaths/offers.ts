import type { Actions, IAction } from '../../actions';
import { Commands, type IContext } from '../../model/context';
import { isRefusing } from '../../model/guard';
import { findKernel, languageOf } from '../../model/inspectable';
import { nameOf } from '../../text/names';
import { explain, type Incident, kernelIdOf } from './explain';

export interface IOffer extends IAction {
  /** Says what the button does. Only a banner has room for it. */
  note?: string;
  /** It has a drawback that only the note tells of, so a notification leaves it out. */
  needsNote?: boolean;
}

/** The server refuses allocations only in kernels of these languages. */
const CAPPED_LANGUAGES = ['python', 'r'];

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
  const offerSwitch = (command: string, enabled: boolean, offer: Omit<IOffer, 'id' | 'run'>) => {
    if (guard.changeable && app.commands.hasCommand(command)) {
      const run = () => void app.commands.execute(command, { enabled });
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
  if (guardWouldHelp && guard.protects && !guard.enabled) {
    offerSwitch(Commands.toggleGuard, true, {
      label: trans.__('Turn on the guard'),
      note: trans.__('The memory guard can stop a cell or job just before it fills the memory.'),
    });
  }
  const canRefuse = guard.protects && guard.can_refuse_allocations && !guard.refuse_allocations;
  if (refusalWouldHelp && canRefuse && isCapped(kernelIdOf(event), context)) {
    offerSwitch(Commands.toggleRefusal, true, {
      label: trans.__('Refuse allocations that cannot fit'),
      note: trans.__(
        'An allocation is a request for memory. If you refuse those that cannot fit, such a cell can get an error next time, which usually keeps your variables. Some work that would have fitted may be refused too.',
      ),
      needsNote: true,
    });
  }
  if (event.type === 'kernel_died' && event.allocation_refused && isRefusing(guard)) {
    offerSwitch(Commands.toggleRefusal, false, {
      label: trans.__('Allow large allocations'),
      note: trans.__(
        'If you think that the work would have fitted, allow large allocations and run it again.',
      ),
      needsNote: true,
    });
  }
  return offers;
}

function isCapped(kernelId: string | null, context: IContext): boolean {
  return CAPPED_LANGUAGES.includes(languageOf(context, findKernel(context, kernelId)));
}
