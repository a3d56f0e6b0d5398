import { featurePlugin, type IContext } from '../model/context';
import { isProtecting } from '../model/guard';
import { resourcesIn } from '../resources/list';
import type { Source } from './present';

const DESCRIPTIONS: Record<Source, string> = {
  warnings: 'Says when a resource nears its limit.',
  deaths: 'Explains why a kernel, a process or the server died, and why a cell hangs.',
  pauses: 'Says what the guard has paused, and offers to free memory or to end it.',
  refusals: 'Explains a request for memory that was refused, and offers a way on.',
};

export const messagePlugins = Object.entries(DESCRIPTIONS).map(([source, description]) =>
  featurePlugin(source, description, [], async context =>
    (await loadDisplay(context)).showMessages(context, source as Source),
  ),
);

/**
 * Fetches the messages' code. A server that runs out of memory cannot send it any more, so the fetch
 * waits for the first sign of trouble only while the guard is keeping the server alive.
 */
async function loadDisplay(context: IContext) {
  const { monitor, saves } = context;
  for (;;) {
    if (mayBeNeeded(context)) {
      try {
        return await import('./display');
      } catch (error) {
        console.warn(error); // The next reading brings another try.
      }
    }
    await new Promise<void>(resolve => {
      const wake = () => {
        monitor.changed.disconnect(wake);
        saves.changed.disconnect(wake);
        resolve();
      };
      monitor.changed.connect(wake);
      saves.changed.connect(wake);
    });
  }
}

function mayBeNeeded({ monitor: { usage, events }, saves, words }: IContext): boolean {
  if (!usage) {
    return false;
  }
  const warnings = resourcesIn(usage).flatMap(([each, value]) =>
    each.warnings(value, words, usage),
  );
  return (
    !isProtecting(usage.guard) ||
    usage.guard.paused.length > 0 ||
    usage.memory.seconds_to_limit !== null ||
    warnings.some(({ level }) => level !== 'ok') ||
    usage.kernels.some(({ running }) => running) ||
    events.length > 0 ||
    saves.all.length > 0 ||
    usage.remote_kernels.length > 0
  );
}
