import type { IAction } from '../actions';
import { placeOfRunning } from '../cells/find';
import { findKernel } from '../model/inspectable';
import { consumerName, pausedName, shortened } from '../text/names';
import type { Consumer, Pause, Usage } from '../tokens';
import type { IMessage, IScene } from './message';

export function pauseMessages(scene: IScene): IMessage[] {
  return scene.usage.guard.paused.map(pause => pauseMessage(pause, scene));
}

function pauseMessage(pause: Pause, scene: IScene): IMessage {
  const { usage, monitor, actions, words } = scene;
  const { trans, format } = words;
  const kernel = findKernel(scene, pause.kernel_id);
  const holder = holderOf(pause, usage);
  const program = holder?.kind === 'kernel' ? null : holder?.program;
  const name = holder ? shortened(program ?? consumerName(holder, words), 24) : '';
  // A reading's time can be a little earlier than the pause that it lists.
  const left = format.countdown(pause.ends_at - Math.max(monitor.now, pause.since));
  const freeing = holder ? [format.bytes(holder.memory), name, left] : null;
  const outcome = pause.is_kernel
    ? trans.__('If the kernel is ended, its variables are lost.')
    : trans.__('If it is ended, what it has not saved is lost.');
  return {
    key: `pause ${pause.pid} ${pause.since}`,
    level: 'critical',
    headline: pause.is_kernel
      ? trans.__('The kernel is paused, because memory is full.')
      : trans.__('%1 is paused, because memory is full.', pausedName(pause, words, 24)),
    sentences: [
      freeing
        ? trans.__('Free the %1 that %2 holds within %3, or the paused work is ended.', ...freeing)
        : trans.__('Free some within %1, or the paused work is ended.', left),
      // Nobody knows how much more the call will take, so neither outcome is promised.
      pause.interrupted
        ? trans.__('The cell will not finish, but you keep your variables if that is enough.')
        : trans.__('The work goes on if that is enough.'),
      outcome,
    ],
    actions: [...(holder ? makingRoom(holder, name, scene) : []), actions.endPaused(pause)],
    place: kernel && { ...placeOfRunning(kernel), lineIsOld: true },
    resource: 'memory',
    isAboutLimits: true,
  };
}

/** What could make room for the pause. The server names it once, so a kernel is looked up afresh. */
function holderOf({ room }: Pause, { kernels }: Usage): Consumer | null {
  if (room.kind !== 'kernel') {
    return room;
  }
  const kernel = kernels.find(({ id }) => id === room.kernel_id);
  return kernel ? { ...room, memory: kernel.memory, paths: kernel.paths } : null;
}

/** Ending it comes first, since with so little memory left, a save or a look inside may fail. */
function makingRoom(holder: Consumer, name: string, { actions, words }: IScene): IAction[] {
  const id = holder.kind === 'kernel' ? holder.kernel_id : null;
  const end = id
    ? actions.shutDown(id)
    : actions.stop({ pid: holder.pid!, start_time: holder.start_time! }, name);
  const label = words.trans.__('%1 %2', end.label, name);
  const milder = id ? [...actions.suspend(id, name), ...actions.freeMemory(id, name)] : [];
  return [{ ...end, label }, ...milder];
}
