import { downloadIcon } from '@jupyterlab/ui-components';
import * as React from 'react';

import { Actions } from '../actions';
import { explain, isIncident } from '../alerts/deaths/explain';
import { ActionButton } from '../components/button';
import { Note } from '../components/notes';
import { Section } from '../components/section';
import type { IContext } from '../model/context';
import { chartsOf } from '../resources/list';
import type { History } from '../tokens';
import { Chart } from './charts/chart';
import { clockTime } from './charts/plot';
import { extendHistory } from './extend-history';

const POINTS = 300;
/** After a longer break, or a change of the server's clock, all is fetched again. */
const REFETCH_SECONDS = 90;
const INCIDENTS_LISTED = 5;

export class HistorySection extends Section {
  protected readonly part = 'history';
  private span = 300;
  private shown: { history: History; range: [number, number] } | null = null;

  constructor(context: IContext) {
    super(context, context.words.trans.__('History'), 2);
  }

  protected async fetch(): Promise<void> {
    const { api, monitor } = this.context;
    const { span, shown } = this;
    const now = monitor.usage?.time ?? 0;
    const wanted = { since: now - span, rowSeconds: span / POINTS };
    const [from, to] = shown?.range ?? [0, 0];
    const last = shown?.history.time.at(-1) ?? -Infinity;
    const pushed = monitor.pushed.history;
    const joinsUp = (rows: History) => (rows.time[0] ?? Infinity) <= last;
    const fetchAll = () => api.history({ since: wanted.since, points: POINTS });
    let history: History;
    if (!shown || Math.round(to - from) !== span || Math.abs(now - last) > REFETCH_SECONDS) {
      history = await fetchAll();
    } else if (pushed && joinsUp(pushed)) {
      history = extendHistory(shown.history, pushed, wanted);
    } else if (pushed || now - to >= Math.min(wanted.rowSeconds, 30) - 0.5) {
      // Rows were missed, or the page is polling and the chart would move by a point.
      const rows = await api.history({ since: last });
      // A server that lacks the last row has been restarted, and its history begins afresh.
      history = joinsUp(rows) ? extendHistory(shown.history, rows, wanted) : await fetchAll();
    } else {
      return;
    }
    const end = Math.max(now, history.time.at(-1) ?? 0);
    this.shown = { history, range: [end - span, end] };
  }

  protected render(): JSX.Element {
    const { words } = this.context;
    const { trans } = words;
    const download = new Actions(this.context).action('download', trans.__('Download as CSV'), () =>
      this.download(),
    );
    const spans: [number, string][] = [
      [300, trans.__('5 min')],
      [3600, trans.__('1 hour')],
      [86_400, trans.__('1 day')],
    ];
    return (
      <>
        <div className="jp-ResourceHistory-controls">
          <div role="group" aria-label={trans.__('Time range')}>
            {spans.map(([span, label]) => (
              <ActionButton
                key={span}
                action={{ label, run: () => this.choose(span) }}
                aria-pressed={span === this.span}
              />
            ))}
          </div>
          <ActionButton action={download} title={download.label} aria-label={download.label}>
            <downloadIcon.react tag="span" />
          </ActionButton>
        </div>
        {this.renderCharts()}
      </>
    );
  }

  private renderCharts(): JSX.Element | null {
    const { monitor, words } = this.context;
    if (!this.shown || !monitor.usage) {
      return null;
    }
    const { history, range } = this.shown;
    const incidents = monitor.events
      .filter(isIncident)
      .filter(({ time }) => time >= range[0] && time <= range[1]);
    const marks = incidents.map(({ time, type }) => ({
      time,
      fatal: type.endsWith('_died') || type === 'process_killed',
    }));
    return (
      <>
        {chartsOf(monitor.usage, words, history).map(spec => (
          <Chart
            key={spec.id}
            spec={spec}
            times={history.time}
            range={range}
            marks={spec.showsIncidents ? marks : []}
            words={words}
          />
        ))}
        {incidents
          .slice(-INCIDENTS_LISTED)
          .reverse()
          .map(event => (
            <Note key={event.id}>
              <strong>{clockTime(event.time)}</strong> {explain(event, words).headline}
            </Note>
          ))}
      </>
    );
  }

  private choose(span: number): void {
    this.span = span;
    this.refresh();
  }

  private async download(): Promise<void> {
    const { api, monitor } = this.context;
    const csv = await api.historyCsv((monitor.usage?.time ?? this.span) - this.span);
    const link = document.createElement('a');
    // Without the byte-order mark, Excel garbles the accents in a notebook's name.
    link.href = URL.createObjectURL(new Blob(['\ufeff', csv], { type: 'text/csv' }));
    link.download = 'resource-history.csv';
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
}
