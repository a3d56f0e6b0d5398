import * as React from 'react';

import type { IContext } from '../../context';
import type { Cluster } from '../../tokens';
import { Problems } from '../problems';
import { Section } from '../section';
import { Nodes } from './nodes';
import { type IClusterSummary, summarise } from './summary';
import { Totals } from './totals';

/** The server asks Ray no more often than this. */
const EVERY_MS = 5000;

export class ClusterSection extends Section {
  private problems: Cluster['problems'] = [];
  private summary: IClusterSummary | null = null;
  private fetchedAt = -Infinity;

  constructor(context: IContext) {
    super(context, context.words.trans.__('Cluster'));
    this.addClass('jp-ResourceCluster');
  }

  applies(): boolean {
    return this.context.monitor.usage?.has_cluster ?? false;
  }

  protected async fetch(): Promise<void> {
    const age = performance.now() - this.fetchedAt;
    if (age < EVERY_MS) {
      return;
    }
    if (age > EVERY_MS + 60_000) {
      // It has been out of sight, and the old figures must not pass for new ones.
      [this.problems, this.summary] = [[], null];
    }
    const { nodes, problems } = await this.context.api.cluster();
    this.fetchedAt = performance.now();
    [this.problems, this.summary] = [problems, nodes && summarise(nodes)];
  }

  protected render(): JSX.Element {
    const { summary, problems } = this;
    const { words } = this.context;
    const { trans } = words;
    if (!summary) {
      return problems.length ? (
        <Problems problems={problems} />
      ) : (
        <p className="jp-ResourcePanel-note">{trans.__("Asking Ray's dashboard.")}</p>
      );
    }
    const counts = [
      trans._n('%1 node alive', '%1 nodes alive', summary.alive),
      ...(summary.dead ? [trans.__('%1 dead', summary.dead)] : []),
    ];
    return (
      <>
        <p className="jp-ResourceCluster-count">{counts.join(', ')}</p>
        <Totals summary={summary} words={words} />
        <Nodes nodes={summary.ranked} words={words} />
      </>
    );
  }
}
