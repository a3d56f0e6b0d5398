import { Notification } from '@jupyterlab/apputils';

import type { IContext } from '../model/context';
import { type IConsoleReport, type ISaveReport, saveChannel } from './save-when-asked';

const ROUND_MS = 1000;
const MOST_ROUNDS = 6;

/** Asks every tab to save. Throws an error that names whatever was not saved. */
export async function saveAll({ app, monitor, words: { trans } }: IContext): Promise<void> {
  const request = Math.random();
  const reports = new Map<number, ISaveReport>();
  const consoles: string[] = [];
  const channel = saveChannel(app);
  channel.onmessage = ({ data }: MessageEvent<ISaveReport | IConsoleReport>) => {
    if (data.request === request && data.state === 'console') {
      consoles.push(data.kernelId);
    } else if (data.request === request && data.state !== 'console') {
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
      .filter(({ id, connections }) => (connections ?? 0) > consoles.filter(c => c === id).length)
      .filter(({ paths }) => !copies.some(({ path }) => paths.includes(path)))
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
        'In use by another browser or by a tab that did not answer, and so perhaps not saved: %1.',
        unreached.join(', '),
      ),
    trans.__('Everything else that is open in this browser is saved.'),
  ];
  throw new Error(sentences.filter(Boolean).join(' '));
}
