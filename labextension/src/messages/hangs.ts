import { placeOfRunning } from '../cells/find';
import { shortened } from '../text/names';
import type { Words } from '../text/words';
import type { Running } from '../tokens';
import type { IMessage, IScene, IWords } from './message';

/** For the cells that wait for something that will not come. */
export function hangMessages({ usage, actions, words }: IScene): IMessage[] {
  return usage.kernels.flatMap(kernel => {
    const said = kernel.running && explainHang(kernel.running, words);
    if (!said) {
      return [];
    }
    const dismissal = Math.round(kernel.running!.since * 1000);
    const about = { key: `kernel ${kernel.id}`, dismissal, place: placeOfRunning(kernel) };
    return { ...said, ...about, level: 'warning', actions: [actions.interrupt(kernel.id)] };
  });
}

function explainHang(running: Running, { trans }: Words): IWords | null {
  if (running.lost_worker) {
    return {
      headline: trans.__('A worker died, so this cell will probably not finish.'),
      sentences: [
        trans.__('Interrupt it, and try one task without the pool to see why.'),
        trans.__('A multiprocessing pool waits for ever for the task of a worker that has died.'),
        trans.__('ProcessPoolExecutor and joblib raise an error instead.'),
      ],
    };
  }
  const program = running.waiting_program;
  return program === null
    ? null
    : {
        headline: trans.__(
          '%1 is waiting for an answer that a cell cannot give.',
          shortened(program),
        ),
        sentences: [
          trans.__('Interrupt it, and add an option such as -y or -f, or use a terminal.'),
        ],
      };
}
