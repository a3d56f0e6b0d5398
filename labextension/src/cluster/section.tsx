import * as React from 'react';

import { Note, Problems } from '../components/notes';
import { Section } from '../components/section';
import type { IContext } from '../model/context';
import type { Cluster } from '../tokens';
import { Nodes } from './nodes';
import { type IClusterSummary, summarise } from './summary';
import { Totals } from './totals';

/** The server asks Ray no more often than this. */
const EVERY_MS = 5000;
/** Figures this old have missed a reading, so their age is shown. */
const OLD_SECONDS = 12;

export class ClusterSection extends Section {
  protected readonly part = 'cluster';
  private problems: Cluster['problems'] = [];
  private summary: IClusterSummary | null = null;
  private readAt: number | null = null;
  private fetchedAt = -Infinity;

  constructor(context: IContext) {
    super(context, context.words.trans.__('Cluster'));
    this.addClass('jp-ResourceCluster');
  }

  applies(): boolean {
    return this.context.monitor.usage?.has_cluster ?? false;
  }

  protected async fetch(): Promise<void> {
    const { api, monitor } = this.context;
    const age = performance.now() - this.fetchedAt;
    if (age > EVERY_MS + 60_000) {
      // The section was hidden for a while, and its old figures must not look current.
      [this.problems, this.summary] = [[], null];
    }
    if (monitor.pushed.cluster) {
      this.accept(monitor.pushed.cluster);
    } else if (!monitor.isSubscribed && age >= EVERY_MS) {
      this.accept(await api.cluster());
    }
  }

  private accept({ nodes, problems, time }: Cluster): void {
    this.fetchedAt = performance.now();
    this.readAt = time;
    [this.problems, this.summary] = [problems, nodes && summarise(nodes)];
  }

  protected render(): JSX.Element {
    const { summary, problems } = this;
    const { monitor, words } = this.context;
    const { trans } = words;
    if (!summary) {
      const waiting = this.failed
        ? trans.__("The server did not give the cluster's figures.")
        : trans.__("Asking Ray's dashboard.");
      return problems.length ? (
        <Problems words={words} problems={problems} />
      ) : (
        <Note>{waiting}</Note>
      );
    }
    const now = monitor.usage?.time ?? 0;
    const seconds = now - (this.readAt ?? now);
    const age =
      words.connection(monitor.connection, this.readAt ?? undefined) ||
      (seconds > OLD_SECONDS &&
        trans.__('These figures are %1 old.', words.format.roughly(seconds)));
    const counts = [
      trans._n('%1 node alive', '%1 nodes alive', summary.alive),
      ...(summary.dead ? [trans.__('%1 dead', summary.dead)] : []),
    ];
    return (
      <>
        <p className="jp-ResourceCluster-count">{counts.join(', ')}</p>
        <Note>{age}</Note>
        <Totals summary={summary} words={words} />
        <Nodes nodes={summary.ranked} words={words} />
      </>
    );
  }
}
