import { Dialog, showDialog } from '@jupyterlab/apputils';
import * as React from 'react';

import type { IContext } from '../model/context';
import { findKernel } from '../model/inspectable';
import type { Words } from '../text/words';
import type { KernelUsage } from '../tokens';

export interface IQuestion {
  title: string;
  sentences: string[];
  items?: string[];
}

type Ask = () => IQuestion | null | Promise<IQuestion | null>;

export async function confirm(
  context: IContext,
  verb: string,
  ask: Ask,
  gone?: string,
): Promise<boolean> {
  return (await choose(context, [verb], ask, gone)) !== null;
}

/**
 * Asks before work is lost, which the last of the `verbs` would do. Returns the one chosen. `ask` is
 * called again with each reading, so the question stays true. If it returns null, the subject has
 * gone and nothing is chosen.
 */
export async function choose(
  { monitor, words }: IContext,
  verbs: string[],
  ask: Ask,
  gone = words.trans.__('It has already ended, so there is nothing left to do.'),
): Promise<string | null> {
  const verb = verbs.at(-1) ?? '';
  let question = await ask();
  let shown = question ?? { title: verb, sentences: [gone] };
  const views = new Set<() => void>();
  const update = async () => {
    question = await ask();
    const { title, sentences, items } = question ?? { title: shown.title, sentences: [gone] };
    const age = words.connection(monitor.connection, monitor.usage?.time);
    shown = { title, sentences: [...sentences, age], items };
    views.forEach(redraw => redraw());
  };
  const onChange = () => void update();
  const subscribe = (redraw: () => void) => (views.add(redraw), () => views.delete(redraw));
  const useQuestion = () => React.useSyncExternalStore(subscribe, () => shown);
  const Title = () => <span>{useQuestion().title}</span>;
  const Body = () => <Statement {...useQuestion()} />;

  monitor.changed.connect(onChange);
  monitor.refresh(); // An idle server's last reading can be ten seconds old.
  if (monitor.connection !== 'live') {
    onChange();
  }
  try {
    const milder = verbs.slice(0, -1).map(label => Dialog.okButton({ label }));
    const buttons = [Dialog.cancelButton(), ...milder, Dialog.warnButton({ label: verb })];
    const answer = await showDialog({
      title: <Title />,
      body: <Body />,
      buttons,
      defaultButton: 0,
    });
    return answer.button.accept && question !== null ? answer.button.label : null;
  } finally {
    monitor.changed.disconnect(onChange);
  }
}

export async function tell(statement: IQuestion): Promise<void> {
  const body = <Statement {...statement} />;
  await showDialog({ title: statement.title, body, buttons: [Dialog.okButton()] });
}

function Statement({ sentences, items = [] }: IQuestion): JSX.Element {
  return (
    <div style={{ maxWidth: '32em', overflowWrap: 'anywhere' }}>
      {sentences.filter(Boolean).join(' ')}
      {items.length > 0 && (
        <ul>
          {items.map((item, index) => (
            <li key={index} style={{ marginBlock: '4px' }}>
              {item}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

type KernelQuestion = (kernel: KernelUsage, words: Words) => IQuestion;

/** Asks a question about a kernel. If the kernel ends meanwhile, nothing is chosen. */
export function chooseForKernel(
  context: IContext,
  kernelId: string,
  verbs: string[],
  question: KernelQuestion,
): Promise<string | null> {
  return choose(context, verbs, () => {
    const kernel = findKernel(context, kernelId);
    return kernel ? question(kernel, context.words) : null;
  });
}

export async function confirmForKernel(
  context: IContext,
  kernelId: string,
  verb: string,
  question: KernelQuestion,
): Promise<boolean> {
  return (await chooseForKernel(context, kernelId, [verb], question)) !== null;
}
