import { Notification } from '@jupyterlab/apputils';

import type { IContext } from '../model/context';
import { type ISaveReport, saveChannel } from './save-when-asked';

const ROUND_MS = 1000;
const MOST_ROUNDS = 6;

/** Asks every tab to save. Throws an error that names whatever was not saved. */
export async function saveAll({ app, monitor, words: { trans } }: IContext): Promise<void> {
  const request = Math.random();
  const reports = new Map<number, ISaveReport>();
  const channel = saveChannel(app);
  channel.onmessage = ({ data }: MessageEvent<ISaveReport>) => {
    if (data.request === request) {
      reports.set(data.copy, data);
    }
  };
  channel.postMessage({ request });

  let failed: string[] = [];
  let unreached: string[] = [];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    await new Promise(resolve => setTimeout(resolve, ROUND_MS));
    const copies = [...reports.values()];
    failed = copies.filter(({ state }) => state !== 'saved').map(({ path }) => path);
    unreached = (monitor.usage?.kernels ?? [])
      .filter(({ connections, paths }) => connections && !copies.some(c => paths.includes(c.path)))
      .flatMap(({ paths }) => paths.filter(path => path.endsWith('.ipynb')));
    if (!failed.length && !unreached.length) {
      channel.close();
      Notification.success(trans.__('Everything that is open in this browser is saved.'), {
        autoClose: 5000,
      });
      return;
    }
  }
  channel.close();
  const sentences = [
    failed.length &&
      trans.__('Saving failed or has not finished: %1. Look at its tab.', failed.join(', ')),
    unreached.length &&
      trans.__(
        'Open in another browser or in a tab that did not answer, and so not saved: %1.',
        unreached.join(', '),
      ),
    trans.__('Everything else that is open in this browser is saved.'),
  ];
  throw new Error(sentences.filter(Boolean).join(' '));
}
