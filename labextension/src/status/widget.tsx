import type { IStatusBar } from '@jupyterlab/statusbar';
import { ReactWidget } from '@jupyterlab/ui-components';
import * as React from 'react';

import { Commands, type IContext } from '../context';
import { Gauge } from '../gauge';
import { LevelIcon } from '../icons';
import type { Settings } from '../settings';
import type { IResourceMonitor } from '../tokens';
import type { Words } from '../words';
import { details, headlines } from './details';
import { type IStatusItem, mostUrgent, statusItems } from './items';

export function addStatusItem(
  { app, monitor, settings, words }: IContext,
  statusBar: IStatusBar | null,
): void {
  const item = new StatusWidget(
    monitor,
    settings,
    words,
    () => void app.commands.execute(Commands.show),
  );
  if (statusBar) {
    // Items of the default priority are hidden in a narrow window.
    statusBar.registerStatusItem(item.id, { item, align: 'left', rank: 2, priority: 1 });
  } else {
    app.shell.add(item, 'top', { rank: 10_000 });
  }
}

class StatusWidget extends ReactWidget {
  constructor(
    private readonly monitor: IResourceMonitor,
    private readonly settings: Settings,
    private readonly words: Words,
    private readonly onClick: () => void,
  ) {
    super();
    this.id = 'jupyter-resource-monitor-status';
    this.addClass('jp-ResourceStatus');
    monitor.changed.connect(this.update, this);
    settings.changed.connect(this.update, this);
  }

  protected render(): JSX.Element | null {
    const { monitor, words } = this;
    const { usage, connection } = monitor;
    const items = usage ? statusItems(usage, this.settings.current, words) : [];
    if (usage ? !items.length : connection === 'connecting') {
      return null;
    }
    const stale = connection !== 'live';
    const urgent = mostUrgent(items);
    const spoken = [
      words.trans.__('Resources'),
      ...(usage ? headlines(usage, words).map(({ text }) => text) : []),
      words.connection(connection, usage?.time),
    ];
    return (
      <button
        type="button"
        className="jp-ResourceStatus-button"
        data-stale={stale}
        title={details(monitor, words)}
        aria-label={spoken.filter(Boolean).join('. ')}
        onClick={this.onClick}
      >
        {items.map(item => (
          <Item key={item.resource} item={item} compact={item === urgent} />
        ))}
        {stale && (
          <span className="jp-ResourceStatus-item jp-ResourceStatus-note">{this.note()}</span>
        )}
      </button>
    );
  }

  private note(): string {
    const { trans } = this.words;
    if (this.monitor.usage) {
      return trans.__('(stale)');
    }
    return this.monitor.connection === 'missing'
      ? trans.__('Resources: server extension is off')
      : trans.__('Resources: unavailable');
  }
}

function Item({ item, compact }: { item: IStatusItem; compact: boolean }): JSX.Element {
  return (
    <span
      className="jp-ResourceStatus-item"
      data-resource={item.resource}
      data-level={item.level}
      data-compact={compact}
    >
      <LevelIcon level={item.level} />
      <span>{item.label} </span>
      {item.gauge !== undefined && <Gauge fraction={item.gauge} />}
      {item.figures.map(({ text, width, suffix }, index) => (
        <span key={index}>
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
