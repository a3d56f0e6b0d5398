import { Dialog, Notification, showDialog } from '@jupyterlab/apputils';
import * as React from 'react';

import { confirm, tell } from '../actions/confirm';
import { type Comparison, type RestoreRequest, type Save, statusOf } from '../model/api';
import type { IContext } from '../model/context';
import { MIB } from '../text/format';
import { shortened } from '../text/names';
import type { Words } from '../text/words';
import { byReason, inHand, withProgress } from './transfer';

const BUSY_TRIES = 5;
const USUAL_IMPORTS = 128 * MIB;

/** With `choosing` false, it asks only if there is something that the user must know first. */
export function restore(
  context: IContext,
  kernelId: string,
  save: Save,
  choosing: boolean,
): Promise<void> {
  const { trans } = context.words;
  return inHand(context, kernelId, trans.__('No variables were restored'), async () => {
    const found = await whenReady(() => context.api.compare(kernelId, save.id));
    const asks = choosing || found.existing.length + found.changed.length > 0;
    const variables =
      asks || mayNotFit(sizeOf(save.variables, save), found)
        ? await choose(save, found, context.words)
        : save.variables;
    // A name that the kernel has gained since the comparison is only replaced with those chosen.
    const overwrite = variables.some(name => found.existing.includes(name));
    if (variables.length) {
      await restoreNow(context, kernelId, { id: save.id, variables, overwrite });
    }
  });
}

export async function restoreNow(
  context: IContext,
  kernelId: string,
  request: RestoreRequest,
): Promise<void> {
  const { api, words } = context;
  const { trans } = words;
  const reply = whenReady(() => api.restore(kernelId, request));
  const { restored, failed } = await withProgress(
    context,
    kernelId,
    trans.__('Restoring variables'),
    reply,
  );
  const done = trans._n('Restored %1 variable.', 'Restored %1 variables.', restored.length);
  if (failed.length) {
    const title = trans.__('Not everything was restored');
    const kept = trans.__('The save is still on disk.');
    await tell({ title, sentences: [done, kept], items: byReason(failed, words) });
  } else {
    Notification.success(done, { autoClose: 5000 });
  }
}

export async function discard(context: IContext, save: Save): Promise<void> {
  const { trans, format } = context.words;
  const question = () => ({
    title: trans.__('Discard the saved variables of %1?', context.words.document(save.path)),
    sentences: [trans.__('This frees %1 of disk, and cannot be undone.', format.bytes(save.size))],
  });
  if (await confirm(context, trans.__('Discard'), question)) {
    await context.api.discard(save.id);
    await context.saves.refresh();
  }
}

/** A kernel that has just started counts as busy until it has answered once. */
async function whenReady<T>(ask: () => Promise<T>, tries = BUSY_TRIES): Promise<T> {
  try {
    return await ask();
  } catch (error) {
    if (tries > 1 && statusOf(error) === 409 && /is busy/.test((error as Error).message)) {
      await new Promise(resolve => window.setTimeout(resolve, 500));
      return whenReady(ask, tries - 1);
    }
    throw error;
  }
}

function mayNotFit(size: number, { room }: Comparison): boolean {
  return size > 0 && size + USUAL_IMPORTS > room;
}

function sizeOf(names: Iterable<string>, { sizes }: Save): number {
  return [...names].reduce((sum, name) => sum + (Object.hasOwn(sizes, name) ? sizes[name]! : 0), 0);
}

async function choose(save: Save, found: Comparison, words: Words): Promise<string[]> {
  const { trans } = words;
  const chosen = new Set(save.variables.filter(name => !found.existing.includes(name)));
  const { button } = await showDialog({
    title: trans.__('Restore the variables of %1', words.document(save.path)),
    body: <Chooser {...{ save, found, chosen, words }} />,
    buttons: [Dialog.cancelButton(), Dialog.okButton({ label: trans.__('Restore') })],
  });
  return button.accept ? [...chosen] : [];
}

function Chooser(props: { save: Save; found: Comparison; chosen: Set<string>; words: Words }) {
  const { save, found, chosen, words } = props;
  const { trans, format } = words;
  const [, redraw] = React.useReducer((count: number) => count + 1, 0);
  const isTaken = (name: string) => found.existing.includes(name);
  const row = (names: string[], label: string) => (
    <label key={names[0]} style={{ display: 'flex', gap: '8px', alignItems: 'center' }}>
      <input
        type="checkbox"
        checked={chosen.has(names[0]!)}
        onChange={({ target }) => {
          names.forEach(name => (target.checked ? chosen.add(name) : chosen.delete(name)));
          redraw();
        }}
      />
      {label}
    </label>
  );
  const small = save.variables.filter(name => !sizeOf([name], save) && !isTaken(name));
  const size = sizeOf(chosen, save);
  const sizes = [format.bytes(size), format.bytes(found.room)];
  return (
    <div style={{ maxWidth: '32em', overflowWrap: 'anywhere', lineHeight: '22px' }}>
      {found.changed.length > 0 && <p>{changedVersions(found, words)}</p>}
      {mayNotFit(size, found) && (
        <p role="alert">
          {trans.__(
            'These need %1 besides their libraries, and only %2 is free, so some may not fit.',
            ...sizes,
          )}
        </p>
      )}
      {save.variables
        .filter(name => sizeOf([name], save) || isTaken(name))
        .map(name => {
          const facts = [shortened(name), format.bytes(Math.max(sizeOf([name], save), 1))];
          const label = isTaken(name)
            ? trans.__('%1 (%2), which replaces the present one', ...facts)
            : trans.__('%1 (%2)', ...facts);
          return row([name], label);
        })}
      {small.length > 0 &&
        row(
          small,
          trans._n(
            '%1 small variable or import',
            '%1 small variables, functions and imports',
            small.length,
          ),
        )}
    </div>
  );
}

function changedVersions({ changed }: Comparison, { trans }: Words): string {
  const each = changed.map(({ name, saved, present }) =>
    present
      ? trans.__('%1 was %2, and is now %3.', name, saved, present)
      : trans.__('%1 is no longer installed.', name),
  );
  return [...each, trans.__('Some variables may fail to load, or behave differently.')].join(' ');
}
