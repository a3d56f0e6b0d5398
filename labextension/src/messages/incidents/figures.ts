import type { IAction } from '../../actions';
import { Commands } from '../../model/context';
import type { Words } from '../../text/words';
import type { EventOf, IScene } from '../message';
import type { CellEvent } from './memory-advice';

/** A death is noticed up to 3 s after the last sample. A size older than this shows its age. */
const OLD_SECONDS = 5;

/** Says how big the process last was, and what else took room. It is empty if that is unknown. */
export function lastSize(event: CellEvent, { trans, format }: Words): string[] {
  const { last_memory: last, limit, memory } = event;
  if (last === null || limit === null) {
    return [];
  }
  const sizes = [format.bytes(last), format.bytes(limit)];
  if (isOld(event)) {
    const age = format.duration(event.time - (event.last_memory_time ?? 0));
    return [trans.__('It was last measured %3 earlier, at %1. The limit was %2.', ...sizes, age)];
  }
  let own = trans.__('At the last reading it used %1, and this server allows %2.', ...sizes);
  if (event.limit_source === 'commit') {
    own = trans.__(
      'At the last reading it used %1, and Windows had %2 for all programs.',
      ...sizes,
    );
  } else if (event.limit_source === 'host') {
    own = trans.__('At the last reading it used %1, and this machine has %2.', ...sizes);
  }
  const others = (memory.own ?? 0) - last;
  const held = trans.__('The server and your other work held %1.', format.bytes(others));
  return others > limit / 20 ? [own, held] : [own];
}

/** What the guard ends has been paused since it was measured, so its size is not out of date. */
export function isOld(event: CellEvent): boolean {
  const wasPaused = 'ended_by_guard' in event && event.ended_by_guard;
  return !wasPaused && event.time - (event.last_memory_time ?? event.time) > OLD_SECONDS;
}

/** Says why the guard ended a kernel or process. Returns no sentence if something else did. */
export function whyEnded(
  { rule }: EventOf<'kernel_died' | 'process_killed'>,
  { trans }: Words,
): string[] {
  const reasons: Partial<Record<string, string>> = {
    no_room_to_make: trans.__(
      'The memory guard ended it: it kept growing, and no idle notebook or job could make room.',
    ),
    no_page: trans.__('It was paused, but no page was open to tell you.'),
    wait_over: trans.__('Too little memory was freed while it was paused.'),
    memory_gone: trans.__('Something else took the rest of the memory while it was paused.'),
    user_asked: trans.__('It was paused, and you chose to end it.'),
    server_stopping: trans.__('It was still paused when the server stopped.'),
  };
  const reason = reasons[rule ?? ''];
  return reason ? [reason] : [];
}

/** Offers the parts of the guard that are off, and that might have prevented a kill. */
export function guardSwitches(kernelId: string | null, { app, usage, words }: IScene): IAction[] {
  const { guard } = usage;
  const offer = (command: string, label: string): IAction[] => {
    const run = () => void app.commands.execute(command, { enabled: true });
    return guard.changeable && app.commands.hasCommand(command)
      ? [{ id: command, label, run }]
      : [];
  };
  const isChecked = guard.checked_kernels.includes(kernelId ?? '');
  if (isChecked && !guard.refuse_allocations) {
    return offer(Commands.toggleRefusal, words.trans.__('Refuse allocations that cannot fit'));
  }
  // The allocation check comes on with the guard, and works even where the rest of it cannot.
  return !guard.enabled && (guard.protects || isChecked)
    ? offer(Commands.toggleGuard, words.trans.__('Turn on the guard'))
    : [];
}
