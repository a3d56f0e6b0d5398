import * as React from 'react';

import { Actions } from '../actions';
import type { IContext } from '../context';
import { cpuResource, type IResource, memoryResource, otherResources } from '../resources';
import type { Processes, Usage } from '../tokens';
import type { Words } from '../words';
import { Gpus } from './gpus';
import { Headline } from './headline';
import { Problems } from './problems';
import { describeRows, isIdleWithNoTab } from './rows';
import { Section } from './section';
import { ConsumerTable } from './table';

export class UseSection extends Section {
  private readonly actions: Actions;
  private breakdown: Processes | null = null;

  constructor(context: IContext) {
    super(context, context.words.trans.__('In use'));
    this.actions = new Actions(context);
  }

  protected async fetch(): Promise<void> {
    this.breakdown = await this.context.api.processes();
  }

  protected render(): JSX.Element {
    const { monitor, words } = this.context;
    const { usage, connection } = monitor;
    return (
      <>
        {connection !== 'live' && (
          <p className="jp-ResourcePanel-note">{words.connection(connection, usage?.time)}</p>
        )}
        {usage && (
          <Use usage={usage} breakdown={this.breakdown} actions={this.actions} words={words} />
        )}
      </>
    );
  }
}

function Use(props: { usage: Usage; breakdown: Processes | null; actions: Actions; words: Words }) {
  const { usage, breakdown, actions, words } = props;
  const { trans } = words;
  const [pointing, setPointing] = React.useState(false);
  const [tabbing, setTabbing] = React.useState(false);
  const steady = pointing || tabbing;

  // The breakdown's own total, so that the rows add up to the headline at every moment.
  const memory = memoryResource(usage, words, breakdown?.memory_used);
  const others = otherResources(usage, words);

  // Whatever comes and goes above the table would move its rows too.
  const above = React.useRef({ notes: memory.notes, keys: [''] });
  if (!steady) {
    above.current = {
      notes: memory.notes,
      keys: others.filter(each => each.matters).map(each => each.key),
    };
  }
  const isAbove = (resource: IResource) => above.current.keys.includes(resource.key);
  const quiet = others.filter(resource => !isAbove(resource));
  const saveAll = actions.saveAll();
  const shutDownIdle = actions.shutDownAll(
    trans.__('Shut down idle kernels with no tab'),
    isIdleWithNoTab,
  );
  return (
    <>
      {others.filter(isAbove).map(resource => (
        <Headline key={resource.key} resource={resource} words={words}>
          {resource.key === 'deadline' && (
            <button type="button" className="jp-ResourceButton" onClick={saveAll.run}>
              {saveAll.label}
            </button>
          )}
        </Headline>
      ))}
      <Headline
        resource={{ ...memory, notes: above.current.notes }}
        aside={words.forecast(usage.memory)}
        words={words}
      />
      <div
        onPointerEnter={event => setPointing(event.pointerType !== 'touch')}
        onPointerLeave={() => setPointing(false)}
        onFocus={event => setTabbing(event.target.matches(':focus-visible'))}
        onBlur={() => setTabbing(false)}
      >
        {breakdown && (
          <ConsumerTable
            rows={describeRows(breakdown.consumers, usage, words)}
            processes={breakdown.processes}
            steady={steady}
            rowActions={({ consumer, name }) => actions.for(consumer, name)}
            processActions={process => actions.forProcess(process, breakdown)}
            words={words}
          />
        )}
      </div>
      {usage.kernels.some(isIdleWithNoTab) && (
        <button type="button" className="jp-ResourceButton" onClick={shutDownIdle.run}>
          {shutDownIdle.label}
        </button>
      )}
      <Headline resource={cpuResource(usage, words)} words={words} />
      <Gpus usage={usage} actions={actions} words={words} />
      {quiet.length > 0 && (
        <details>
          <summary>{trans.__('Disks and other limits')}</summary>
          {quiet.map(resource => (
            <Headline key={resource.key} resource={resource} words={words} />
          ))}
        </details>
      )}
      <Problems problems={usage.problems} />
    </>
  );
}
