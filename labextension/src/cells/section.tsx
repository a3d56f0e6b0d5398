import type { Cell } from '@jupyterlab/cells';
import * as React from 'react';

import { ActionButton } from '../components/button';
import { Section } from '../components/section';
import type { IContext } from '../model/context';
import type { Run } from '../tokens';
import { latestRuns } from './find';
import { reveal } from './reveal';
import { isNotable } from './sentences';
import { lineNow } from './source';

const MOST_LISTED = 5;
const COSTS = {
  time: ({ start, end }: Run) => end - start,
  memory: ({ memory_needed: needed }: Run) => needed ?? 0,
};

/** Lists the costliest cells of the notebook that was last in front. */
export class CellsSection extends Section {
  private order: keyof typeof COSTS = 'time';

  constructor(context: IContext) {
    super(context, context.words.trans.__('Costliest cells'));
    context.runs.changed.connect(this.refresh, this);
    context.notebooks?.currentChanged.connect(this.refresh, this);
  }

  applies(): boolean {
    return this.costliest().length > 0;
  }

  protected render(): JSX.Element {
    const { notebooks, words } = this.context;
    const { trans, format } = words;
    const panel = notebooks?.currentWidget;
    const heading = (order: keyof typeof COSTS, label: string, title?: string) => (
      <th scope="col" title={title} aria-sort={order === this.order ? 'descending' : undefined}>
        <ActionButton
          className=""
          action={{ label, run: () => ((this.order = order), this.update()) }}
        />
      </th>
    );
    return (
      <table className="jp-ResourceTable jp-ResourceCells" aria-label={this.title.label}>
        <thead>
          <tr>
            <th scope="col">{panel && words.document(panel.context.localPath)}</th>
            {heading('time', trans.__('Time'))}
            {heading('memory', trans.__('Added'), trans.__('The most memory that the cell added'))}
          </tr>
        </thead>
        {this.costliest().map(([cell, run]) => {
          const line = lineNow(cell.model, run.source_shape, run.lines[0]?.line ?? null);
          const code = tellingLine(cell, line);
          return (
            <tbody key={cell.model.id} onClick={() => panel && void reveal(panel, cell, line)}>
              <tr>
                <th scope="row" title={code}>
                  <button type="button">
                    <code>{`[${run.execution_count ?? ' '}] ${code}`}</code>
                  </button>
                </th>
                <td>{format.duration(COSTS.time(run))}</td>
                <td>{format.bytes(run.memory_needed)}</td>
              </tr>
            </tbody>
          );
        })}
      </table>
    );
  }

  private costliest(): [Cell, Run][] {
    const panel = this.context.notebooks?.currentWidget;
    const cost = COSTS[this.order];
    return [...(panel && !panel.isDisposed ? latestRuns(panel, this.context) : [])]
      .filter(([, run]) => isNotable(run))
      .sort(([, a], [, b]) => cost(b) - cost(a))
      .slice(0, MOST_LISTED);
  }
}

/** The slowest line if that is known, or else the first that is no comment, magic or import. */
function tellingLine({ model }: Cell, slowest: number | null): string {
  const lines = model.sharedModel
    .getSource()
    .split('\n')
    .map(line => line.trim());
  const first = lines.find(line => line && !/^(#|%|import |from \S+ import )/.test(line));
  return lines[(slowest ?? 0) - 1] ?? first ?? lines.find(Boolean) ?? '';
}
