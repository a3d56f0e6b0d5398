import { ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';
import * as React from 'react';

import { Gauge } from '../components/gauge';
import { LevelIcon } from '../components/icons';
import { Commands, type IContext } from '../model/context';
import { briefAge, remoteInFront } from '../model/remote';
import type { IStatusItem } from '../resources/resource';
import { keepFitting } from './fit';
import { headlines, hoverText, remoteHeadlines, remoteIntroduction } from './hover-text';
import { mostUrgent, showsMainItems, statusItems } from './items';

export class StatusWidget extends ReactWidget {
  private stopFitting?: () => void;

  constructor(private readonly context: IContext) {
    super();
    this.id = 'jupyter-resource-monitor-status';
    this.addClass('jp-ResourceStatus');
    context.monitor.changed.connect(this.update, this);
    context.notebooks?.currentChanged.connect(this.update, this);
    context.settings.changed.connect(this.update, this);
    void context.app.started.then(() => this.update()); // The panel's command may come later.
  }

  protected onAfterAttach(message: Message): void {
    super.onAfterAttach(message);
    this.stopFitting = keepFitting(this.node);
  }

  protected onBeforeDetach(message: Message): void {
    this.stopFitting?.();
    super.onBeforeDetach(message);
  }

  protected render(): JSX.Element | null {
    const { app, monitor, settings, words } = this.context;
    const { trans } = words;
    const { usage, connection } = monitor;
    const remote = remoteInFront(this.context);
    const items = usage ? statusItems(usage, settings.current, words, remote) : [];
    const wanted = items.length > 0 || (usage && remote && showsMainItems(usage, settings.current));
    if (usage ? !wanted : connection === 'connecting') {
      return null;
    }
    const urgent = mostUrgent(items);
    const kept = items.find(({ key }) => key === 'memory') ?? urgent;
    const lines = remote ? remoteHeadlines(remote, words) : usage ? headlines(usage, words) : [];
    const spoken = [
      trans.__('Resources'),
      remote && remoteIntroduction(remote, words).join(' ').trim().replace(/\.$/, ''),
      ...lines.map(({ text }) => text),
      words.connection(connection, usage?.time),
    ];
    const age = remote && briefAge(remote, words);
    const note = age ? `(${age})` : connection !== 'live' && this.outage();
    // Without the panel, a click would have nothing to open.
    const onClick = () => void app.commands.execute(Commands.show);
    const [Tag, behaviour] = app.commands.hasCommand(Commands.show)
      ? (['button', { type: 'button', onClick }] as const)
      : (['div', { role: 'group' }] as const);
    return (
      <Tag
        {...behaviour}
        className="jp-ResourceStatus-button"
        data-stale={Boolean(note)}
        title={hoverText(monitor, words, remote)}
        aria-label={spoken.filter(Boolean).join('. ')}
      >
        {remote && (
          <span className="jp-ResourceStatus-item jp-ResourceStatus-remote">
            {remote.reading ? trans.__('Remote') : trans.__('Remote kernel: not measured')}{' '}
          </span>
        )}
        {items.map(item => (
          <Item key={item.key} item={item} isUrgent={item === urgent} isKept={item === kept} />
        ))}
        {note && <span className="jp-ResourceStatus-item jp-ResourceStatus-note">{note}</span>}
      </Tag>
    );
  }

  private outage(): string {
    const { monitor, words } = this.context;
    if (monitor.usage) {
      return words.trans.__('(out of date)');
    }
    return monitor.connection === 'missing'
      ? words.trans.__('Resources: server extension is off')
      : words.trans.__('Resources: unavailable');
  }
}

/** `isKept` is set for the one item that keeps its figures in the narrowest form. */
function Item(props: { item: IStatusItem; isUrgent: boolean; isKept: boolean }): JSX.Element {
  const { item, isUrgent, isKept } = props;
  return (
    <span
      className="jp-ResourceStatus-item"
      data-resource={item.key}
      data-level={item.level}
      data-urgent={isUrgent}
      data-kept={isKept}
    >
      <LevelIcon level={item.level} />
      <span>{item.label} </span>
      {item.gauge !== undefined && <Gauge fraction={item.gauge} />}
      {item.figures.map(({ text, width = 0, suffix, optional }, index) => (
        <span key={index} data-optional={optional}>
          <span className="jp-ResourceStatus-used" style={{ minWidth: `${width}ch` }}>
            {text}
          </span>
          {suffix}{' '}
        </span>
      ))}
      {item.note && <span className="jp-ResourceStatus-note">{item.note}</span>}
    </span>
  );
}
