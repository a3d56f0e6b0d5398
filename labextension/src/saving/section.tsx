import * as React from 'react';

import '../../style/inspection.css';
import { Actions } from '../actions';
import { ActionButton } from '../components/button';
import { Section } from '../components/section';
import type { Save } from '../model/api';
import type { IContext } from '../model/context';
import { findKernel, languageOf } from '../model/inspectable';
import { kernelOf } from '../model/open-widgets';
import { timeOf } from '../text/format';
import { actionsFor } from './offers';

export class SavesSection extends Section {
  private readonly actions: Actions;

  constructor(context: IContext) {
    super(context, context.words.trans.__('Saved variables'));
    this.actions = new Actions(context);
    context.saves.changed.connect(this.refresh, this);
    context.notebooks?.currentChanged.connect(this.refresh, this);
  }

  applies(): boolean {
    return this.context.saves.all.length > 0;
  }

  protected render(): JSX.Element {
    const { saves, words } = this.context;
    return (
      <div className="jp-ResourceSaves">
        <ul>{saves.all.map(save => this.row(save))}</ul>
        <p>{words.trans.__('They stay in %1 until you discard them.', saves.folder)}</p>
      </div>
    );
  }

  private row(save: Save): JSX.Element {
    const { context } = this;
    const { trans, format } = context.words;
    const name = context.words.document(save.path);
    // A notebook that was moved outside Jupyter can still have its variables.
    const kernel = findKernel(context, kernelOf(context.notebooks?.currentWidget ?? null));
    const target = languageOf(context, kernel) === save.language ? kernel : undefined;
    const into = target && trans.__('Restore in %1…', context.words.kernel(target));
    const offered = actionsFor(save, target?.id, this.actions, context).flatMap(action =>
      action.id === 'restore' ? [] : action.id === 'choose' ? { ...action, label: into! } : action,
    );
    const facts = [save.variables.length, format.bytes(save.size), timeOf(save.time)] as const;
    return (
      <li key={save.id}>
        <div title={save.path}>{name}</div>
        <p>{trans._n('%1 variable · %2 · %3', '%1 variables · %2 · %3', ...facts)}</p>
        {offered.map(action => (
          <ActionButton key={action.id} action={action} aria-label={`${action.label}: ${name}`} />
        ))}
      </li>
    );
  }
}
