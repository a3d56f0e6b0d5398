import { Dialog, showErrorMessage } from '@jupyterlab/apputils';
import * as React from 'react';

import { statusOf } from '../model/api';
import type { IContext } from '../model/context';
import { shortened } from '../text/names';
import type { Words } from '../text/words';

const QUIET_MS = 400;
const POLL_MS = 500;
const MOST_LISTED = 12;
const LONGEST_NAME = 100;

class Cancelled extends Error {}

/** Runs `act` unless the kernel is already in hand. `failure` heads the dialog for an error. */
export async function inHand(
  { saves, monitor, words }: IContext,
  kernelId: string,
  failure: string,
  act: () => Promise<unknown>,
): Promise<void> {
  if (saves.inHand.has(kernelId)) {
    return;
  }
  saves.inHand.add(kernelId);
  saves.changed.emit();
  try {
    await act();
  } catch (error) {
    const isLost = error instanceof TypeError || statusOf(error) === 504;
    if (!(error instanceof Cancelled)) {
      const text = isLost ? words.trans.__('The server did not answer.') : (error as Error).message;
      void showErrorMessage(failure, text);
    }
  } finally {
    await saves.refresh();
    saves.inHand.delete(kernelId);
    saves.changed.emit();
    monitor.refresh();
  }
}

/** Waits for a save or a restore, and shows its progress with a Cancel button if it is slow. */
export async function withProgress<T>(
  context: IContext,
  kernelId: string,
  title: string,
  reply: Promise<T>,
): Promise<T> {
  let isOver = false;
  let isCancelled = false;
  let dialog: Dialog<unknown> | undefined;
  const show = async () => {
    const body = <Progress {...{ context, kernelId, title }} />;
    dialog = new Dialog({ title, body, buttons: [Dialog.cancelButton()], hasClose: false });
    await dialog.launch().catch(() => undefined);
    if (!isOver) {
      isCancelled = true;
      await context.api.cancelTransfer(kernelId).catch(() => undefined); // It has just ended.
    }
  };
  const timer = window.setTimeout(() => void show(), QUIET_MS);
  try {
    const result = await reply;
    if (isCancelled) {
      throw new Cancelled();
    }
    return result;
  } catch (error) {
    throw isCancelled ? new Cancelled() : error;
  } finally {
    isOver = true;
    window.clearTimeout(timer);
    dialog?.dispose();
  }
}

function Progress(props: { context: IContext; kernelId: string; title: string }): JSX.Element {
  const { context, kernelId, title } = props;
  const [done, setDone] = React.useState<number>();
  React.useEffect(() => {
    const read = async () => {
      const { under_way: all = [] } = (await context.api.saves().catch(() => null)) ?? {};
      setDone(all.find(each => each.kernel_id === kernelId)?.done ?? undefined);
    };
    const timer = window.setInterval(() => void read(), POLL_MS);
    return () => window.clearInterval(timer);
  }, []);
  return <progress aria-label={title} value={done} style={{ width: '100%', minWidth: '20em' }} />;
}

/** One line for each reason, such as `f, log: It is or holds a file.` */
export function byReason(rows: { name: string; reason: string }[], { trans }: Words): string[] {
  const names = new Map<string, string[]>();
  rows.forEach(({ name, reason }) => names.set(reason, [...(names.get(reason) ?? []), name]));
  const lines = [...names].map(([reason, all]) =>
    trans.__('%1: %2', all.map(name => shortened(name, LONGEST_NAME)).join(', '), reason),
  );
  const rest = [...names.values()].slice(MOST_LISTED).flat();
  return [...lines.slice(0, MOST_LISTED), ...(rest.length ? [rest.join(', ')] : [])];
}
