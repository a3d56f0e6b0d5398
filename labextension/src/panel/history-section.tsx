import { downloadIcon } from '@jupyterlab/ui-components';
import * as React from 'react';

import { Actions } from '../actions';
import { placeOfRunning } from '../cells/find';
import { goTo } from '../cells/reveal';
import { ActionButton } from '../components/button';
import { Note } from '../components/notes';
import { Section } from '../components/section';
import { explain, isIncident } from '../messages/incidents/explain';
import type { IContext } from '../model/context';
import { remoteInFront, remoteKernels } from '../model/remote';
import { chartsOf } from '../resources/list';
import { nameOf } from '../text/names';
import type { History, Run } from '../tokens';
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
  /** `kernelId` is set for a remote kernel's history, which takes the place of the server's. */
  private shown: { history: History; range: [number, number]; kernelId?: string } | null = null;

  constructor(context: IContext) {
    super(context, context.words.trans.__('History'));
  }

  protected async fetch(): Promise<void> {
    const { api, monitor } = this.context;
    const { span } = this;
    const kernelId = remoteInFront(this.context)?.reading?.id;
    const shown = this.shown?.kernelId === kernelId ? this.shown : null;
    const whose = kernelId ? { kernel_id: kernelId } : {};
    const now = monitor.usage?.time ?? 0;
    const wanted = { since: now - span, rowSeconds: span / POINTS };
    const [from, to] = shown?.range ?? [0, 0];
    const last = shown?.history.time.at(-1) ?? -Infinity;
    const pushed = kernelId ? undefined : monitor.pushed.history;
    const joinsUp = (rows: History) => (rows.time[0] ?? Infinity) <= last;
    const fetchAll = () => api.history({ since: wanted.since, points: POINTS, ...whose });
    let history: History;
    if (!shown || Math.round(to - from) !== span || Math.abs(now - last) > REFETCH_SECONDS) {
      history = await fetchAll();
    } else if (pushed && joinsUp(pushed)) {
      history = extendHistory(shown.history, pushed, wanted);
    } else if (pushed || now - to >= Math.min(wanted.rowSeconds, 30) - 0.5) {
      // Rows were missed, or the page is polling and the chart would move by a point.
      const rows = await api.history({ since: last, ...whose });
      // A server that lacks the last row has been restarted.
      history = joinsUp(rows) ? extendHistory(shown.history, rows, wanted) : await fetchAll();
    } else {
      return;
    }
    const end = Math.max(now, history.time.at(-1) ?? 0);
    this.shown = { history, range: [end - span, end], kernelId };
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
      [604_800, trans.__('1 week')],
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
    const { history, range, kernelId } = this.shown;
    const remote = remoteKernels(this.context).find(({ kernel }) => kernel.id === kernelId);
    const { memory, cpu } = remote?.reading ?? {};
    const limits = (limit?: number | null) => history.time.map(() => limit ?? null);
    const charts = remote
      ? chartsOf({ memory, cpu }, words, {
          ...history,
          memory_limit: limits(memory?.limit),
          cpu_limit: limits(cpu?.limit),
        })
      : chartsOf(monitor.usage, words, history);
    const scene = { ...this.context, usage: monitor.usage, actions: new Actions(this.context) };
    const incidents = monitor.events
      .filter(isIncident)
      .filter(({ time }) => time >= range[0] && time <= range[1]);
    const marks = incidents.map(({ time, type }) => ({
      time,
      fatal: type.endsWith('_died') || type === 'process_killed',
    }));
    return (
      <>
        {remote && (
          <Note>{words.trans.__('%1, on its own machine', words.kernel(remote.kernel))}</Note>
        )}
        {charts.map(spec => (
          <Chart
            key={spec.id}
            spec={spec}
            times={history.time}
            range={range}
            marks={spec.showsIncidents ? marks : []}
            onPick={(from, to) => void this.goToCell(from, to, spec.id).catch(console.warn)}
            words={words}
          />
        ))}
        {incidents
          .slice(-INCIDENTS_LISTED)
          .reverse()
          .map(event => (
            <Note key={event.id}>
              <strong>{clockTime(event.time)}</strong>{' '}
              {'paths' in event && event.paths.length > 0 && `${nameOf(event.paths, words)}: `}
              {explain(event, scene).headline}
            </Note>
          ))}
      </>
    );
  }

  /** Goes to the cell that took the most of what the chart shows, among those that ran then. */
  private async goToCell(from: number, to: number, chart: string): Promise<void> {
    const { api, monitor } = this.context;
    const { runs, paths } = await api.runs({ since: from });
    const cost = (run: Run) => (chart === 'memory_used' ? run.memory_needed : run.cpu) ?? 0;
    const [run] = runs.filter(({ start }) => start <= to).sort((a, b) => cost(b) - cost(a));
    const busy = monitor.usage?.kernels.find(({ running }) => running && running.since <= to);
    if (run) {
      const { kernel_id: kernelId } = run;
      await goTo({ kernelId, paths: paths[kernelId] ?? [], cell: run, line: null }, this.context);
    } else if (busy) {
      await goTo(placeOfRunning(busy), this.context);
    }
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
