import * as React from 'react';

import { Actions } from '../actions';
import { Headline } from '../components/headline';
import { Problems } from '../components/problems';
import { Section } from '../components/section';
import type { IContext } from '../model/context';
import { kernelOf, openWidgets } from '../model/open-widgets';
import { cpuResource, type IResource, memoryResource, otherResources } from '../resources';
import type { KernelUsage, Processes, Usage } from '../tokens';
import { Gpus } from './gpus';
import { useSteadiness } from './hold-still';
import { describeRows, isIdleWithNoTab } from './rows';
import { ConsumerTable } from './table';

/** How far the list may fall behind the totals, beyond one refresh, before its age is shown. */
const SLACK_SECONDS = 3;

export class UseSection extends Section {
  private readonly actions: Actions;
  private breakdown: Processes | null = null;
  private wanted: { key: string } | null = null;

  constructor(context: IContext) {
    super(context, context.words.trans.__('In use'));
    this.actions = new Actions(context);
  }

  /** Scrolls to a resource's line. */
  reveal(key: string): void {
    this.wanted = { key };
    this.update();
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
          <Use
            usage={usage}
            breakdown={this.breakdown}
            failed={this.failed}
            wanted={this.wanted}
            actions={this.actions}
            context={this.context}
          />
        )}
      </>
    );
  }
}

interface IUseProps {
  usage: Usage;
  breakdown: Processes | null;
  failed: boolean;
  wanted: { key: string } | null;
  actions: Actions;
  context: IContext;
}

function Use({ usage, breakdown, failed, wanted, actions, context }: IUseProps) {
  const { app, settings, words } = context;
  const { trans, format } = words;
  const { steady, table, onFocus } = useSteadiness();
  const root = React.useRef<HTMLDivElement>(null);
  // Again once the table has come, since it pushes the later lines down.
  React.useEffect(() => {
    const lines = [...(root.current?.querySelectorAll<HTMLElement>('[data-resource]') ?? [])];
    const line = lines.find(each => each.dataset.resource === wanted?.key);
    if (line) {
      root.current?.parentElement?.scrollTo({ top: line.offsetTop });
    }
  }, [wanted, breakdown === null]);

  const behind = usage.time - (breakdown?.time ?? usage.time);
  const age =
    behind > settings.current.refreshSeconds + SLACK_SECONDS ? format.roughly(behind) : '';
  // The breakdown's own total, so that the rows add up to the headline at every moment.
  const memory = memoryResource(usage, words, age ? undefined : breakdown?.memory_used);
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
  const openHere = () => new Set(openWidgets(app).map(kernelOf));
  const isUnused = (kernel: KernelUsage) => isIdleWithNoTab(kernel, openHere());
  const shutDownIdle = actions.shutDownAll(
    trans.__('Shut down idle kernels with no tab'),
    isUnused,
  );
  return (
    <div className="jp-ResourceUse" ref={root} onFocus={onFocus}>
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
      <div {...table}>
        {breakdown && (
          <ConsumerTable
            rows={describeRows(breakdown.consumers, usage, words, openHere())}
            age={age}
            processes={breakdown.processes}
            steady={steady}
            rowActions={({ consumer, name }) => actions.for(consumer, name)}
            processActions={process => actions.forProcess(process, breakdown)}
            words={words}
          />
        )}
      </div>
      {failed && (
        <p className="jp-ResourcePanel-note">
          {trans.__('The server did not give its list of processes.')}{' '}
          {age && trans.__('This list is %1 old.', age)}
        </p>
      )}
      {usage.kernels.some(isUnused) && (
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
    </div>
  );
}
